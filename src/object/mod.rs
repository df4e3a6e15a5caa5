//! Kubernetes objects as data, whether they come from a review, a watch or a file. No I/O.

mod condition;
mod decode;
mod map_only;
mod meta;
mod path;
pub mod raw;
mod resource;
mod scan;
mod snapshot;
mod stored;
mod watch;

pub use condition::{Condition, Truth};
pub use decode::{
    Lenient, Undecodable, decode, decode_leniently, explain, has_too_many_values, nests_deeper_than,
    seems_deeper_than,
};
pub use meta::{Key, Meta};
pub use path::{FieldPath, Location, Path, Segment};
pub use resource::{Definition, Definitions, Resource};
pub use snapshot::{Objects, Snapshot};
pub use stored::{Document, Object, Stored};
pub use watch::{Keep, WatchSpec};
