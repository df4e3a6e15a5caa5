//! A limit on what files may expand to, since they may be a stranger's.

use super::tree::Object;
use crate::check::read::input::File;

/// In bytes of YAML that are read, copied or filled in.
pub struct Budget(usize);

/// About what the smallest object costs to hold and to judge.
const LEAST: usize = 512;

impl Budget {
    pub fn for_files(files: &[File]) -> Self {
        Self((24 << 20) + 16 * files.iter().map(|file| file.text.len()).sum::<usize>())
    }

    /// Whether there was that much left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.0 = self.0.saturating_sub(bytes);
        !self.is_spent()
    }

    pub fn spend_on(&mut self, object: &Object<'_>) -> bool {
        self.spend(LEAST + 64 * object.origin.sources.len() + object.size())
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}
