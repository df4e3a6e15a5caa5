use super::Family;

pub static FAMILY: Family = Family { name: "monitors", guards: &[], reconcilers: &[], crds: &[], rules: &[] };
