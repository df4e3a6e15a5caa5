//! The labels by which an ObjectBucketClaim asks for notifications.

use crate::{
    ceph::{NOTIFICATIONS, TOPICS, links},
    object::{Key, Stored},
    policy::prelude::*,
};

rules! {
    /// An ObjectBucketClaim's label asks for a notification that Rook does not attach.
    ///
    /// The bucket works, and sends no events. The label's key must end in its value, which names a
    /// CephBucketNotification of the claim's namespace. That one's topic must be on the bucket's store.
    UNFIT = Warn "bucket-notification" on Cluster, reads [&NOTIFICATIONS, &TOPICS];
}

const PREFIX: &str = "bucket-notification-";

pub fn check<S>(class: &Stored, cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let (objects, namespace) = (&cx.facts.objects, &cx.meta.namespace);
    let get = |source, name: &str| objects.all(source).get(&Key::new(namespace, name));
    let named_by = |object: &Stored| links::used_by(object).next().map(|(_, _, name)| name.to_owned());
    let own = class.text("parameters.objectStoreName");
    for (key, value) in cx.meta.labels.iter().flatten().filter(|(key, _)| key.starts_with(PREFIX)).take(20) {
        let notification = get(&NOTIFICATIONS, value);
        let store = notification.and_then(|it| named_by(get(&TOPICS, &named_by(it)?)?));
        let message = if key.strip_prefix(PREFIX) != Some(value) {
            fix(
                "Rook ignores it, since its key does not end in its value",
                "put the notification's name in both",
            )
        } else if notification.is_none() && objects.known(&NOTIFICATIONS).is_some() {
            fix(
                format!("there is no CephBucketNotification {} here", quote(value)),
                "create it in this namespace",
            )
        } else if let Some(store) = store.filter(|it| *it != own) {
            fix("its topic is on another store than the bucket", "use a topic on the class's store")
                .given([&store, &own])
        } else {
            continue;
        };
        findings.add(&UNFIT, Path::label(key), message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::volumes::bucket_claim,
        testing::{rook::object, volumes::*},
    };

    #[test]
    fn a_label_leads_to_a_topic_on_the_buckets_store() {
        let fixture = with_classes()
            .with(&NOTIFICATIONS, [object("shop/near", "topic: near"), object("shop/far", "topic: far")])
            .with(
                &TOPICS,
                [object("shop/near", "objectStoreName: s3"), object("shop/far", "objectStoreName: s4")],
            );
        let claim = Sample {
            policy: &bucket_claim::POLICY,
            sound: "metadata: {namespace: shop}, spec: {storageClassName: buckets, generateBucketName: photos}",
        };
        for (key, value, warns) in
            [("near", "near", false), ("a", "near", true), ("far", "far", true), ("b", "b", true)]
        {
            let expected = format!("warn bucket-notification metadata.labels.{PREFIX}{key}");
            let labels = format!("metadata: {{labels: {{{PREFIX}{key}: {value}}}}}");
            claim.creates(&fixture, &[(&labels, if warns { &expected } else { "" })]);
        }
    }
}
