//! What the upstream agent admits and then fails on, or gets wrong.

pub mod connection;
pub mod lifecycle;

use super::api::Spec;
use crate::policy::Check;

type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub static CHECKS: &[Check<Spec>] =
    &[connection::config, lifecycle::kind, lifecycle::release, lifecycle::singleton, lifecycle::reconciled];
