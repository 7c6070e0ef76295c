//! A turn of fighting. Everyone acts on the world as the turn found it, so no row or seat strikes first.

use phalanx_core::*;

use crate::{
    Balance, Base, Event, Kind, Skirmish, Stance, Unit,
    island::Ground,
    march::{Field, stride},
    ways::Ways,
};

/// A unit looks round for the nearest enemy once in this many turns. Looking is the dearest thing that it does.
const LOOK_EVERY: u64 = 8;
/// This near to its goal, a unit has arrived.
const ARRIVED: Fix32 = Fix32::lit("0.3");
/// A unit that is held up near the end of its march settles after about this many turns.
const PATIENCE: u32 = 30;

/// Damage for units and for bases.
type Blows = (Vec<(Id<Unit>, i32)>, Vec<(Id<Base>, i32)>);

/// What can be attacked.
struct Targets {
    /// The units of each seat apart, so that a search never wades through friends.
    armies: Vec<SpatialIndex>,
    /// Each standing base, with two opposite corners.
    bases: Vec<(Seat, Id<Base>, Vec2, Vec2)>,
}

impl Targets {
    fn new(world: &Skirmish) -> Self {
        let mut armies = vec![Vec::new(); world.bases.len()];
        for (row, (owner, &pos)) in world.units.owner.iter().zip(&world.units.pos).enumerate() {
            armies[owner.index()].push((row, pos));
        }
        let half = Vec2::int(1, 1) * world.ground().tile;
        let base = |seat: Seat| {
            let pos = world.bases.pos[seat.index()];
            (seat, world.bases.ids()[seat.index()], pos - half, pos + half)
        };
        Self {
            armies: armies.into_iter().map(|army| SpatialIndex::new(Fix32::int(4), army)).collect(),
            bases: world.standing().map(base).collect(),
        }
    }

    fn enemies(&self, of: Seat) -> impl Iterator<Item = &SpatialIndex> {
        self.armies.iter().enumerate().filter(move |&(seat, _)| seat != of.index()).map(|(_, army)| army)
    }

    fn nearest_unit(&self, of: Seat, pos: Vec2, radius: Fix32) -> Option<(usize, Vec2)> {
        let nearest = self.enemies(of).filter_map(|army| army.nearest(pos, radius, |_| true));
        nearest.min_by_key(|&(_, at)| at.distance_squared(pos))
    }

    /// An enemy base within `radius`, and the nearest point of its wall.
    #[inline]
    fn base(&self, of: Seat, pos: Vec2, radius: Fix32) -> Option<(Id<Base>, Vec2)> {
        let walls = self.bases.iter().filter(|base| base.0 != of).map(|&(_, id, min, max)| (id, pos.clamped(min, max)));
        walls.into_iter().find(|&(_, wall)| pos.within(wall, radius))
    }
}

/// What a unit is fighting.
enum Foe {
    Unit(Id<Unit>, Kind),
    Base(Id<Base>),
}

/// Rolls one blow, and notes it if it hits.
fn strike(kind: Kind, foe: Foe, balance: &Balance, mut rolls: Rolls, blows: &mut Blows) {
    let stats = balance.of(kind);
    if rolls.chance(balance.hit_percent, 100) {
        let damage = rolls.between(stats.damage.0, stats.damage.1);
        match foe {
            Foe::Unit(id, kind) if kind == stats.beats => blows.0.push((id, damage * balance.bonus_percent / 100)),
            Foe::Unit(id, _) => blows.0.push((id, damage)),
            Foe::Base(id) => blows.1.push((id, damage)),
        }
    }
}

impl Skirmish {
    pub(crate) fn fight(&mut self, turn: &mut Turn<Event>) {
        let targets = Targets::new(self);
        let (on_units, on_bases) = self.act(&targets, turn);
        let shots = self.shoot_from_bases(&targets, turn);
        self.units.deliver(on_units.into_iter().chain(shots), |units, row, damage| units.hp[row] -= damage);
        self.bases.deliver(on_bases, |bases, row, damage| bases.hp[row] = (bases.hp[row] - damage).max(0));
        for &(owner, ..) in targets.bases.iter().filter(|base| self.bases.hp[base.0.index()] == 0) {
            self.queues.remove(&owner);
            turn.emit(Event::BaseDestroyed { owner });
        }
        self.bury(turn);
    }

    /// Lets each unit pick a foe, strike and walk.
    fn act(&mut self, targets: &Targets, turn: &mut Turn<Event>) -> Blows {
        let (balance, phase) = (&*self.balance, turn.number());
        let (dice, patience) = (turn.dice("blows"), turn.dice("patience"));
        let (ids, units) = self.units.split();
        let before = units.pos.to_vec();
        let field = Field::new(Ground::new(&self.tiles, balance.tile), self.ways.get(Ways::new), &before);
        let (owners, kinds, goals, ways) = (&units.owner[..], &units.kind[..], &units.goal[..], &units.way[..]);
        let lanes = (ids, &mut units.pos, &mut units.stance, &mut units.target, units.aim.sparse(), &mut units.reload);

        turn.pass(lanes, |chunk, (own_ids, positions, stances, chased, mut aims, reloads)| {
            let mut blows = Blows::default();
            for (i, row) in chunk.rows().enumerate() {
                let (id, pos, owner, stats) = (own_ids[i], before[row], owners[row], balance.of(kinds[row]));
                let fights = stances[i] != Stance::Move;
                if fights && phase.wrapping_add(id.to_bits()) % LOOK_EVERY == 0 {
                    chased[i] = targets.nearest_unit(owner, pos, balance.sight).map_or(Id::NONE, |(row, _)| ids[row]);
                }
                let unit = ids.row(chased[i]).map(|row| (Foe::Unit(chased[i], kinds[row]), before[row]));
                let foe = match unit {
                    Some((_, at)) if pos.within(at, stats.range) => unit,
                    // A wall within reach is better than a chase, and a chase is better than a walk to a wall.
                    _ if fights => {
                        let radius = if unit.is_some() { stats.range } else { balance.sight };
                        targets.base(owner, pos, radius).map(|(id, wall)| (Foe::Base(id), wall)).or(unit)
                    }
                    _ => None,
                };

                reloads[i] = reloads[i].saturating_sub(1);
                let (marching, mut closing_in) = (foe.is_none() && stances[i] != Stance::Guard, false);
                let heading = match foe {
                    Some((foe, at)) if pos.within(at, stats.range) => {
                        if reloads[i] == 0 {
                            strike(kinds[row], foe, balance, dice.of(id), &mut blows);
                            (reloads[i], aims[i]) = (stats.reload, at);
                        }
                        Vec2::ZERO
                    }
                    Some((_, at)) => at - pos,
                    None if stances[i] == Stance::Guard => Vec2::ZERO,
                    None => field.flow(pos, goals[row], ways[row]).unwrap_or_else(|| {
                        closing_in = true;
                        goals[row] - pos
                    }),
                };

                let step = field.walk(row, id.to_bits(), pos, stride(heading, stats.speed));
                positions[i] = step.to;
                if step.met_wall {
                    // A foe behind rock is given up until the next look, and the march leads round the rock.
                    chased[i] = Id::NONE;
                }
                let arrived = closing_in && (step.met_wall || step.to.within(goals[row], ARRIVED));
                let held_up = marching && step.met_unit && field.near_end(pos, ways[row], units.room[row]);
                if arrived || held_up && patience.of(id).chance(1, PATIENCE) {
                    stances[i] = Stance::Guard;
                }
            }
            blows
        })
    }

    fn shoot_from_bases(&mut self, targets: &Targets, turn: &Turn<Event>) -> Vec<(Id<Unit>, i32)> {
        let (balance, mut shots) = (&*self.balance, Vec::new());
        for &(seat, ..) in &targets.bases {
            let row = seat.index();
            self.bases.reload[row] = self.bases.reload[row].saturating_sub(1);
            if self.bases.reload[row] == 0
                && let Some((_, at)) = targets.nearest_unit(seat, self.bases.pos[row], balance.base_range)
            {
                let (mut rolls, (least, most)) = (turn.dice("shots").of(seat), balance.base_damage);
                let hit = targets.enemies(seat).flat_map(|army| army.within(at, balance.base_blast));
                shots.extend(hit.map(|(unit, _)| (self.units.ids()[unit], rolls.between(least, most))));
                (self.bases.reload[row], self.bases.aim[row]) = (balance.base_reload, at);
            }
        }
        shots
    }

    /// Removes the slain, and the army of a destroyed base.
    fn bury(&mut self, turn: &mut Turn<Event>) {
        let (units, bases) = (&self.units, &self.bases.hp[..]);
        let lanes = (units.ids(), &units.hp, &units.owner, &units.kind, &units.pos);
        let (deaths, losses) = turn.pass(lanes, |chunk, (ids, hp, owners, kinds, positions)| {
            let (mut deaths, mut losses) = (Edits::default(), Vec::new());
            for i in (0..ids.len()).filter(|&i| hp[i] <= 0 || bases[owners[i].index()] == 0) {
                deaths.despawn(ids[i]);
                losses.push(owners[i]);
                chunk.emit(Event::Died { owner: owners[i], kind: kinds[i], at: positions[i] });
            }
            (deaths, losses)
        });
        self.units.apply(deaths);
        losses.into_iter().for_each(|owner| self.bases.army[owner.index()] -= 1);
    }
}
