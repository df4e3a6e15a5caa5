//! Runs the real plans and the real runner against a model of Kubernetes and Ceph, through seeded histories of faults.
//!
//! Passes see lagging caches, everything else moves between any two of their writes, and a crash
//! can end them there. Assertions in `world` and `ceph` hold what must never happen.

mod ceph;
mod client;
mod controller;
mod server;
mod world;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use world::{Fault, World};

fn fault() -> impl Strategy<Value = Fault> {
    let id = || prop::sample::select(&["a", "b", "c", "d", "e"][..]);
    prop_oneof![
        4 => Just(Fault::Crash),
        4 => id().prop_map(Fault::Add),
        5 => id().prop_map(Fault::Delete),
        2 => id().prop_map(Fault::Toggle),
        2 => id().prop_map(Fault::DeletePod),
        1 => id().prop_map(Fault::Evict),
        2 => id().prop_map(Fault::ToggleHang),
        2 => id().prop_map(Fault::WipeDisk),
        1 => id().prop_map(Fault::DeleteClaim),
        1 => id().prop_map(Fault::DeleteService),
        2 => Just(Fault::ChangeImage),
        1 => Just(Fault::ChangeConfig),
        1 => Just(Fault::ToggleCluster),
        1 => Just(Fault::DeleteDerived),
        1 => Just(Fault::DeleteJobs),
        1 => Just(Fault::DeleteAndApplyAll),
        1 => Just(Fault::BackUpKeys),
        1 => any::<bool>().prop_map(Fault::LoseKey),
        2 => Just(Fault::RestoreKeys),
    ]
}

/// Short ones strike in the middle of what the last fault began, and long ones let it finish.
fn pause() -> impl Strategy<Value = usize> {
    prop_oneof![0..20_usize, 20..400_usize]
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(6789), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_is_lost_and_everything_converges(
        seed: u64,
        history in prop::collection::vec((pause(), fault()), 0..16),
    ) {
        let mut world = World::new(seed);
        for (pause, fault) in history {
            world.run(pause);
            world.suffer(fault);
        }
        world.assert_converges();
    }
}

#[test]
fn a_crash_after_every_write_stops_nothing() {
    let mut world = World::new(1);
    world.controller.crashes_after_each_write = true;
    for fault in [Fault::Add("d"), Fault::ChangeImage, Fault::Delete("a"), Fault::DeleteAndApplyAll] {
        world.assert_converges();
        world.suffer(fault);
    }
    world.assert_converges();
    assert_eq!(world.ceph.foundings, 1);
}

#[test]
fn a_founder_that_loses_its_disk_at_any_moment_starts_no_second_cluster() {
    for moment in (100..700).step_by(50) {
        let mut world = World::new(moment as u64);
        world.run(moment);
        world.suffer(Fault::WipeDisk("a"));
        world.assert_converges();
    }
}

#[test]
fn a_newcomer_that_is_deleted_at_any_moment_does_not_stay_in_the_map() {
    for moment in (0..240).step_by(20) {
        let mut world = World::of(moment as u64, &["a"]);
        world.assert_converges();
        world.suffer(Fault::Add("b"));
        world.run(moment);
        world.suffer(Fault::Delete("b"));
        world.settle();
        assert_eq!(Vec::from_iter(&world.ceph.map), ["a"]);
    }
}
