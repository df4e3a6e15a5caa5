//! Reads a review's body within bounded memory.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use futures::{StreamExt, TryStreamExt};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::admission::ReviewError;

/// Within the 5 s that the webhook configurations allow, so that the user gets our message.
pub const DEADLINE: Duration = Duration::from_secs(4);
/// Two objects of the API server's 3 MiB, and their envelope.
const LARGEST: usize = 7 * 1024 * 1024;
/// Nearly all reviews are smaller. They never queue behind large ones.
const LARGE: usize = 64 * 1024;
const LARGE_BYTES_AT_ONCE: usize = 4 * LARGEST;

/// The memory that large bodies share.
pub struct Budget(Semaphore);

impl Default for Budget {
    fn default() -> Self {
        Self(Semaphore::new(LARGE_BYTES_AT_ONCE))
    }
}

/// A body so far. It outlives a failed or timed-out read, so that the uid can be salvaged.
#[derive(Default)]
pub struct Received<'a> {
    /// Most bodies arrive in one piece, which is then not copied.
    first: Bytes,
    joined: Vec<u8>,
    reserved: Option<SemaphorePermit<'a>>,
}

impl<'a> Received<'a> {
    pub fn bytes(&self) -> &[u8] {
        if self.joined.is_empty() { &self.first } else { &self.joined }
    }

    pub fn is_large(&self) -> bool {
        self.reserved.is_some()
    }

    pub async fn read(&mut self, body: Body, budget: &'a Budget) -> Result<(), ReviewError> {
        let declared = body.size_hint().exact().map(|size| usize::try_from(size).unwrap_or(usize::MAX));
        let mut chunks = body.into_data_stream();
        while let Some(chunk) =
            chunks.try_next().await.map_err(|_| ReviewError::malformed("its body was cut short"))?
        {
            let size = declared.unwrap_or(self.bytes().len() + chunk.len());
            if self.first.is_empty() {
                self.first = chunk.clone();
            }
            if size > LARGEST {
                tokio::spawn(discard(chunks));
                return Err(ReviewError::new(413, "RequestEntityTooLarge", "it is larger than 7 MiB"));
            }
            if size > LARGE && self.reserved.is_none() {
                let share = u32::try_from(declared.unwrap_or(LARGEST)).unwrap_or(u32::MAX);
                self.reserved = budget.0.acquire_many(share).await.ok();
            }
            if Some(chunk.len()) != declared {
                self.joined.reserve(size.saturating_sub(self.joined.len()));
                self.joined.extend_from_slice(&chunk);
            }
        }
        Ok(())
    }
}

/// Closing a connection that is still being written to would reset it, and lose our answer.
async fn discard(chunks: BodyDataStream) {
    let rest = chunks.take_while(|chunk| std::future::ready(chunk.is_ok())).count();
    drop(tokio::time::timeout(DEADLINE, rest).await);
}
