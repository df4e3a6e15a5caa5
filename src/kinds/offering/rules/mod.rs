//! What the upstream agent admits and then fails on, or gets wrong.

pub mod access;
pub mod client;
pub mod connection;
pub mod lifecycle;

use super::api::Spec;

type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;
