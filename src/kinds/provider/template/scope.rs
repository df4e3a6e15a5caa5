//! A set that forgets what was added inside a block when the block ends.

use std::{collections::HashSet, hash::Hash};

#[derive(Default)]
pub(super) struct ScopedSet<T> {
    members: HashSet<T>,
    in_order: Vec<T>,
}

/// A state that a [`ScopedSet`] can return to.
pub(super) struct Mark(usize);

impl<T: Copy + Eq + Hash> ScopedSet<T> {
    pub fn insert(&mut self, value: T) {
        if self.members.insert(value) {
            self.in_order.push(value);
        }
    }

    pub fn contains(&self, value: T) -> bool {
        self.members.contains(&value)
    }

    pub fn mark(&self) -> Mark {
        Mark(self.in_order.len())
    }

    pub fn rewind(&mut self, Mark(len): Mark) {
        while self.in_order.len() > len
            && let Some(value) = self.in_order.pop()
        {
            self.members.remove(&value);
        }
    }
}
