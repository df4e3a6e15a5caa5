//! Small languages inside string fields, parsed once into types.
//!
//! An error reads as the rest of a sentence that begins with the quoted value.

pub mod attachment;
pub mod cidr;
pub mod duration;
pub mod endpoint;
pub mod image;
pub mod names;
pub mod quantity;
pub mod regexp;
pub mod selector;
pub mod url;
pub mod version;
