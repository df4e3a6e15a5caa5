use crate::Stage;

pub fn scene(_: &Stage) {}
