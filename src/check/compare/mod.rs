//! Which objects belong together: as versions of each other, or as parts of one deployment.

pub mod change;
pub mod history;
pub mod scope;
pub mod upgrade;
