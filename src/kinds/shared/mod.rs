//! What several families ask alike: who reconciles an object, and the basics of a Ceph cluster.

pub mod access;
pub mod cluster;
pub mod unreconciled;
pub mod upstream;
