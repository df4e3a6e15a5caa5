use super::Family;

pub static FAMILY: Family = Family { name: "fleet", guards: &[], reconcilers: &[], crds: &[], rules: &[] };
