//! What a pod's status says of why it does not run.

use k8s_openapi::api::core::v1::{ContainerStatus, PodStatus};

use crate::{object::Stored, text};

pub fn obstacle(pod: &Stored) -> Option<String> {
    let unscheduled = pod.condition("PodScheduled").filter(|scheduled| !scheduled.is_true());
    let status: PodStatus = pod.field("status").unwrap_or_default();
    let mut containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let cause = unscheduled.map(|condition| condition.message).or_else(|| containers.find_map(trouble))?;
    Some(text::mask(cause.trim()))
}

/// A failed container's last words say more than the `CrashLoopBackOff` that follows them.
fn trouble(container: &ContainerStatus) -> Option<String> {
    let state = container.state.as_ref();
    let ended = state.and_then(|state| state.terminated.as_ref());
    if container.ready || ended.is_some_and(|ended| ended.exit_code == 0) {
        return None;
    }
    let failure = ended.or_else(|| container.last_state.as_ref()?.terminated.as_ref());
    let is_telling = |text: &String| !["", "PodInitializing", "ContainerCreating"].contains(&text.as_str());
    let waiting = || {
        let waiting = state?.waiting.as_ref()?;
        let reason = waiting.reason.clone().filter(is_telling)?;
        Some(waiting.message.as_ref().map_or(reason.clone(), |message| format!("{reason}: {message}")))
    };
    let last_words = failure.and_then(|failure| failure.message.as_deref()).map(last_lines);
    let exit = || Some(format!("container {} exited with code {}", container.name, ended?.exit_code));
    last_words.filter(is_telling).or_else(waiting).or_else(exit)
}

/// The message may be the tail of a log, whose end has the cause and must fit in a condition.
fn last_lines(message: &str) -> String {
    const ROOM: usize = 400;
    let mut kept = message.trim();
    while let Some((_, rest)) = kept.split_once('\n').filter(|_| kept.len() > ROOM) {
        kept = rest;
    }
    kept.to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::stored;

    #[test]
    fn the_first_container_in_trouble_speaks() {
        let waiting = |reason| json!({"state": {"waiting": {"reason": reason}}});
        let done = json!({"state": {"terminated": {"exitCode": 0, "message": "done"}}});
        let mut crashed = waiting("CrashLoopBackOff");
        crashed["lastState"] = json!({"terminated": {"exitCode": 1, "message": "another fsid\n"}});
        let ended =
            |message| json!({"name": "a", "state": {"terminated": {"exitCode": 1, "message": message}}});
        let log = format!("{}\nunsupported features\nexiting\n", "recovering ".repeat(99));
        for (init, main, expected) in [
            (done.clone(), ended(log.as_str()), Some("unsupported features\nexiting")),
            (done.clone(), ended(""), Some("container a exited with code 1")),
            (crashed, waiting("PodInitializing"), Some("another fsid")),
            (done.clone(), waiting("ErrImagePull"), Some("ErrImagePull")),
            (done, waiting("ContainerCreating"), None),
        ] {
            let pod =
                stored(json!({"status": {"initContainerStatuses": [init], "containerStatuses": [main]}}));
            assert_eq!(obstacle(&pod).as_deref(), expected);
        }
    }
}
