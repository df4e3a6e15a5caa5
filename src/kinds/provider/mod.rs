use super::Family;

pub static FAMILY: Family = Family { name: "provider", guards: &[], reconcilers: &[], crds: &[], rules: &[] };
