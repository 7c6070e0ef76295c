//! bevy_ggrs: its save and load schedules, run directly, with no session around them.

use std::hint::black_box;

use bevy::prelude::*;
use bevy_ggrs::{
    Checksum, ChecksumPlugin, EntityChecksumPlugin, LoadWorld, Rollback, RollbackApp, RollbackFrameCount, SaveWorld,
    SnapshotPlugin,
};
use twox_hash::XxHash3_64;

use crate::{CHECKPOINTS, Sample, advance, row, timed};

/// The whole row in one component, as bevy_ggrs pays a hash map entry for each component of each entity.
#[derive(Component, Clone, Copy)]
struct Body([[i32; 2]; 4]);

fn checksum(body: &Body) -> u64 {
    let mut bytes = [[0; 4]; 8];
    bytes.iter_mut().zip(body.0.as_flattened()).for_each(|(out, word)| *out = word.to_le_bytes());
    XxHash3_64::oneshot(bytes.as_flattened())
}

fn app(rows: i32) -> App {
    let mut app = App::new();
    app.add_plugins((SnapshotPlugin, ChecksumPlugin, EntityChecksumPlugin));
    app.rollback_component_with_copy::<Body>().checksum_component::<Body>(checksum);
    app.update();
    for index in 0..rows {
        app.world_mut().spawn((Body(row(index)), Rollback));
    }
    app.world_mut().flush();
    app.world_mut().run_schedule(SaveWorld);
    app
}

/// Plays one frame, and confirms the one that falls out of the window, as a session does.
fn step(world: &mut World) {
    for mut body in world.query::<&mut Body>().iter_mut(world) {
        let vel = body.0[1];
        advance(&mut body.0[0], vel);
    }
    world.resource_mut::<RollbackFrameCount>().0 += 1;
    let oldest = world.resource::<RollbackFrameCount>().0 - CHECKPOINTS as i32;
    world.insert_resource(bevy_ggrs::ConfirmedFrameCount(oldest));
}

pub fn save(rows: i32) -> Sample {
    let mut app = app(rows);
    Box::new(move || {
        let world = app.world_mut();
        step(world);
        let before = world.resource::<Checksum>().0;
        let time = timed(|| world.run_schedule(SaveWorld));
        assert_ne!(black_box(world.resource::<Checksum>().0), before, "the checksum follows the rows");
        time
    })
}

pub fn restore(rows: i32) -> Sample {
    let mut app = app(rows);
    Box::new(move || {
        let world = app.world_mut();
        let first = |world: &mut World| world.query::<&Body>().iter(world).next().map(|body| body.0);
        let before = first(world);
        step(world);
        world.resource_mut::<RollbackFrameCount>().0 -= 1;
        let time = timed(|| world.run_schedule(LoadWorld));
        assert_eq!(first(world), before, "the rows are restored");
        time
    })
}
