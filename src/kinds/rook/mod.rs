use super::Family;

pub static FAMILY: Family = Family { name: "rook", guards: &[], reconcilers: &[], crds: &[], rules: &[] };
