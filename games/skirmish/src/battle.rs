//! A turn of walking and fighting. Everyone acts on the world as the turn found it, so no row or seat strikes first.

use phalanx_core::*;

use crate::{
    Event, Skirmish, Task, Weapon,
    act::{Deeds, Own, Scene},
    crowd::Crowd,
    events::tell,
    foes::Foes,
    ground::Ground,
    ways::Ways,
};

/// A blow from further than this is a shot.
const MELEE_RANGE: Fix32 = Fix32::int(2);
/// All ways are forgotten once in this many turns, which bounds their memory where no tile changes.
const FORGET_WAYS_EVERY: u64 = 256;

/// The row of what is hit.
#[derive(Clone, Copy)]
pub(crate) enum Victim {
    Unit(usize),
    Building(usize),
}

/// An attack by the unit in `row`.
pub(crate) struct Strike {
    pub(crate) row: usize,
    pub(crate) victim: Victim,
    pub(crate) at: Vec2,
}

/// Damage on its way.
pub(crate) struct Blow {
    pub(crate) by: Seat,
    pub(crate) victim: Victim,
    pub(crate) damage: i32,
}

/// The blows and shots of a turn.
struct Volley<'a> {
    foes: &'a Foes,
    blows: Vec<Blow>,
    shots: Vec<Event>,
}

impl Volley<'_> {
    /// `damage` says what a victim takes.
    fn add(&mut self, by: Seat, weapon: &Weapon, line: (Vec2, Vec2), victim: Victim, damage: &dyn Fn(Victim) -> i32) {
        let mut hit = |victim| self.blows.push(Blow { by, victim, damage: damage(victim) });
        match victim {
            Victim::Unit(_) if weapon.blast > Fix32::ZERO => {
                self.foes.each_within(by, line.1, weapon.blast, |row, _| hit(Victim::Unit(row)));
            }
            _ => hit(victim),
        }
        if weapon.range > MELEE_RANGE {
            self.shots.push(Event::Shot { owner: by, from: line.0, to: line.1, blast: weapon.blast });
        }
    }
}

impl Skirmish {
    /// Lets every unit act and every building shoot.
    pub(crate) fn fight(&mut self, turn: &mut Turn<Event>) -> Vec<Blow> {
        if turn.number().is_multiple_of(FORGET_WAYS_EVERY) {
            self.ways.clear();
        }
        let (foes, before) = (Foes::new(self), self.units.pos.to_vec());
        let (balance, ground) = (&*self.balance, Ground::new(&self.tiles, self.balance.tile));
        let (ids, units) = self.units.split();
        let crowd = Crowd::new(ground.paces(), &before);
        let scene = Scene {
            turn: turn.number() as u32,
            balance,
            ground,
            ways: self.ways.get(|| Ways::new(ground)),
            crowd: &crowd,
            foes: &foes,
            buildings: &self.buildings,
            ids,
            owner: &units.owner,
            kind: &units.kind,
            pos: &before,
            cargo: &units.cargo,
            task: &units.task,
            goal: &units.goal,
            way: &units.way,
            room: &units.room,
        };
        let body = (ids, &mut units.pos, &mut units.activity, &mut units.reload);
        let lanes = (body, &mut units.waypoint, &mut units.target, &mut units.site);
        let (strikes, changes) = turn.pass(lanes, |chunk, ((ids, pos, activity, reload), waypoint, target, site)| {
            let mut deeds = Deeds::default();
            for (i, row) in chunk.rows().enumerate() {
                let (pos, activity, reload) = (&mut pos[i], &mut activity[i], &mut reload[i]);
                let (waypoint, target, site) = (&mut waypoint[i], &mut target[i], &mut site[i]);
                scene.act(row, ids[i], Own { pos, activity, reload, waypoint, target, site }, &mut deeds);
            }
            deeds
        });

        let (mut volley, dice) = (Volley { foes: &foes, blows: Vec::new(), shots: Vec::new() }, turn.dice("blows"));
        for Strike { row, victim, at } in strikes {
            let stats = balance.unit(units.kind[row]);
            let rolled = dice.of(ids[row]).between(stats.weapon.damage.0, stats.weapon.damage.1);
            let damage = |victim| match victim {
                Victim::Unit(foe) if Some(units.kind[foe]) == stats.beats => rolled * balance.bonus_percent / 100,
                Victim::Unit(_) => rolled,
                Victim::Building(_) => rolled * stats.siege_percent / 100,
            };
            volley.add(units.owner[row], &stats.weapon, (before[row], at), victim, &damage);
            units.aim[row] = at;
        }

        let ((ids, buildings), dice) = (self.buildings.split(), turn.dice("shots"));
        for (row, &id) in ids.iter().enumerate() {
            let (owner, pos, stats) = (buildings.owner[row], buildings.pos[row], balance.building(buildings.kind[row]));
            let (weapon, radius) = (&stats.weapon, stats.weapon.range + ground.span(stats.size.into()) / 2);
            if buildings.reload[row] > 1 {
                buildings.reload[row] -= 1;
            } else if weapon.damage.1 > 0
                && buildings.work_left[row] == 0
                && let Some((foe, at)) = foes.nearest(owner, pos, radius)
            {
                let rolled = dice.of(id).between(weapon.damage.0, weapon.damage.1);
                volley.add(owner, weapon, (pos, at), Victim::Unit(foe), &|_| rolled);
                buildings.reload[row] = weapon.reload;
            }
        }

        let Volley { blows, shots, .. } = volley;
        tell(turn, shots);
        for (row, task) in changes {
            if task == Task::Guard {
                self.assign(row, task, self.units.pos[row]);
            } else {
                // A guard that has seen an enemy will come back to its post.
                let units = &mut *self.units;
                (units.task[row], units.goal[row], units.way[row]) = (task, before[row], before[row]);
            }
        }
        blows
    }
}
