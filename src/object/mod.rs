//! Kubernetes objects as data, whether they come from a review, a watch or a file. No I/O.

mod condition;
mod decode;
mod map_only;
mod meta;
mod path;
mod resource;
mod snapshot;
mod stored;
mod watch;

pub use condition::{Condition, Truth};
pub use decode::{Undecodable, decode, explain, nests_deeper_than, seems_deeper_than};
pub use map_only::MapOnly;
pub use meta::{Key, Meta};
pub use path::{FieldPath, Location, Path, Segment};
pub use resource::{Definition, Definitions, Resource};
pub use snapshot::{Objects, Snapshot};
pub use stored::{Document, Stored};
pub use watch::{Keep, WatchSpec};
