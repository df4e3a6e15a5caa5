//! How far a plan got.

use crate::{object::Undecodable, text};

/// Short enough for an Event's note, with a lane's name in front.
const LONGEST_MESSAGE: usize = 700;

/// Something to tell the user: a reason in one CamelCase word, and a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    pub reason: &'static str,
    pub message: String,
}

impl Reason {
    pub fn new(reason: &'static str, message: impl AsRef<str>) -> Self {
        Self {
            reason,
            message: text::one_line(text::shorten(message.as_ref(), LONGEST_MESSAGE).into_owned()),
        }
    }

    pub fn invalid_spec(cause: impl ToString) -> Self {
        Self::new("InvalidSpec", cause.to_string())
    }
}

impl From<Undecodable> for Reason {
    fn from(error: Undecodable) -> Self {
        Self::invalid_spec(error)
    }
}

/// Where a lane stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Done,
    /// For something that a watch will report.
    Waiting(Reason),
    /// Until a person changes something.
    Halted(Reason),
    /// A request failed, and is retried with backoff.
    Failed(Reason),
    /// Someone else wrote first. The pass is retried and reports nothing.
    Raced,
}

impl Progress {
    pub fn note(&self) -> Option<&Reason> {
        match self {
            Self::Waiting(note) | Self::Halted(note) | Self::Failed(note) => Some(note),
            Self::Done | Self::Raced => None,
        }
    }

    pub fn is_trouble(&self) -> bool {
        matches!(self, Self::Halted(_) | Self::Failed(_))
    }

    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Waiting(_) => "waiting",
            Self::Halted(_) => "halted",
            Self::Failed(_) => "failed",
            Self::Raced => "raced",
        }
    }

    fn gravity(&self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Waiting(_) => 1,
            Self::Halted(_) => 2,
            Self::Failed(_) => 3,
            Self::Raced => 4,
        }
    }
}

/// The name and the progress of each lane that ran.
#[derive(Debug, Default)]
pub struct Outcome(pub Vec<(String, Progress)>);

impl Outcome {
    pub fn is_done(&self) -> bool {
        self.0.iter().all(|(_, progress)| *progress == Progress::Done)
    }

    /// The progress of the whole: that of the first among the lanes that fared worst.
    pub fn overall(&self) -> Progress {
        let worst = self.0.iter().rev().max_by_key(|(_, progress)| progress.gravity());
        let Some((lane, mut progress)) = worst.cloned() else {
            return Progress::Done;
        };
        if let Progress::Waiting(note) | Progress::Halted(note) | Progress::Failed(note) = &mut progress {
            *note = in_lane(&lane, note);
            let others = self.0.iter().filter(|(_, other)| *other != Progress::Done).count() - 1;
            if others > 0 {
                note.message = format!("{} ({others} more not ready)", note.message);
            }
        }
        progress
    }
}

pub(super) fn in_lane(lane: &str, note: &Reason) -> Reason {
    match lane {
        "" => note.clone(),
        _ => Reason::new(note.reason, format!("{lane}: {}", note.message)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_lane_speaks_for_all() {
        let lanes = [
            ("a", Progress::Done),
            ("b", Progress::Waiting(Reason::new("Slow", "soon"))),
            ("c", Progress::Halted(Reason::new("Stuck", "first"))),
            ("d", Progress::Halted(Reason::new("Stuck", "second"))),
        ];
        let outcome = Outcome(lanes.map(|(name, progress)| (name.to_owned(), progress)).into());
        assert_eq!(outcome.overall(), Progress::Halted(Reason::new("Stuck", "c: first (2 more not ready)")));
        assert_eq!(Outcome::default().overall(), Progress::Done);
    }
}
