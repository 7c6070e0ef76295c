//! hecs: a query over two columns, and its column serialiser into postcard, hashed with XXH3.

use std::hint::black_box;

use hecs::{
    Archetype, World,
    serialize::column::{self, SerializeContext, try_serialize, try_serialize_id},
};
use serde::{Serialize, Serializer, ser::SerializeTuple};
use twox_hash::XxHash3_64;

use crate::{CHECKPOINTS, Sample, advance, row, timed};

/// Room for a row and its entity as varints.
const MOST_ROW_BYTES: usize = 64;

#[derive(Serialize)]
struct Pos([i32; 2]);
#[derive(Serialize)]
struct Vel([i32; 2]);
#[derive(Serialize)]
struct Rest([[i32; 2]; 2]);

fn world(rows: i32) -> World {
    let mut world = World::new();
    world.spawn_batch((0..rows).map(row).map(|[pos, vel, goal, rest]| (Pos(pos), Vel(vel), Rest([goal, rest]))));
    world
}

fn step(world: &mut World) {
    world.query_mut::<(&mut Pos, &Vel)>().into_iter().for_each(|(pos, vel)| advance(&mut pos.0, vel.0));
}

pub fn pass(rows: i32) -> Sample {
    let mut world = world(rows);
    Box::new(move || timed(|| step(black_box(&mut world))))
}

/// Saves into a ring of buffers that are used again, so no time goes to fresh memory.
pub fn save(rows: i32) -> Sample {
    let mut world = world(rows);
    let mut ring = vec![vec![1; (rows as usize + 1) * MOST_ROW_BYTES]; CHECKPOINTS];
    Box::new(move || {
        step(&mut world);
        ring.rotate_left(1);
        timed(|| {
            let bytes = postcard::to_slice(&Columns(&world), &mut ring[0]).expect("the buffer holds any row");
            black_box(XxHash3_64::oneshot(bytes));
        })
    })
}

struct Columns<'a>(&'a World);

impl Serialize for Columns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize(self.0, &mut Components, serializer)
    }
}

struct Components;

impl SerializeContext for Components {
    fn component_count(&self, archetype: &Archetype) -> usize {
        archetype.component_types().len()
    }

    fn serialize_component_ids<S: SerializeTuple>(&mut self, of: &Archetype, mut out: S) -> Result<S::Ok, S::Error> {
        try_serialize_id::<Pos, u8, S>(of, &0, &mut out)?;
        try_serialize_id::<Vel, u8, S>(of, &1, &mut out)?;
        try_serialize_id::<Rest, u8, S>(of, &2, &mut out)?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(&mut self, of: &Archetype, mut out: S) -> Result<S::Ok, S::Error> {
        try_serialize::<Pos, S>(of, &mut out)?;
        try_serialize::<Vel, S>(of, &mut out)?;
        try_serialize::<Rest, S>(of, &mut out)?;
        out.end()
    }
}
