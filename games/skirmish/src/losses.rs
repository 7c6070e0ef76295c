//! Damage, deaths, defeat and victory.

use phalanx_core::*;

use crate::{
    Activity, Event, Skirmish, Tile,
    battle::{Blow, Victim},
    events::tell,
    work::{credit, debit},
};

/// The least time between two alarms for one seat: ten seconds.
const ALARM_EVERY: u32 = 200;

impl Skirmish {
    pub(crate) fn count_losses(&mut self, blows: Vec<Blow>, turn: &mut Turn<Event>) {
        let mut dead = Vec::new();
        for Blow { by, victim, damage } in blows {
            let (units, buildings, players) = (&mut *self.units, &mut *self.buildings, &mut *self.players);
            let (hp, owner, at, won, lost) = match victim {
                Victim::Unit(row) => {
                    let tallies = (&mut players.units_killed, &mut players.units_lost);
                    (&mut units.hp[row], units.owner[row], units.pos[row], tallies.0, tallies.1)
                }
                Victim::Building(row) => {
                    let tallies = (&mut players.buildings_razed, &mut players.buildings_lost);
                    (&mut buildings.hp[row], buildings.owner[row], buildings.pos[row], tallies.0, tallies.1)
                }
            };
            if *hp <= 0 {
                continue;
            }
            *hp -= damage;
            if *hp <= 0 {
                credit(won, by, 1);
                credit(lost, owner, 1);
                if let Victim::Unit(row) = victim {
                    dead.push(row);
                }
            }
            if players.alarm.get(owner.index()) == Some(&0) {
                players.alarm[owner.index()] = ALARM_EVERY;
                turn.emit(Event::UnderAttack { owner, at });
            }
        }

        let playing: Vec<_> = self.playing().collect();
        let mut out = playing.clone();
        out.retain(|&seat| self.nearest_building(seat, Vec2::ZERO, &|row| self.is_hall(row)).is_none());
        for &owner in &out {
            // Place 1 is the winner's, even for a seat that plays alone.
            self.players.place[owner.index()] = playing.len().max(2) as u32;
            dead.extend((0..self.units.len()).filter(|&row| self.units.owner[row] == owner && self.units.hp[row] > 0));
            turn.emit(Event::Defeated { owner });
        }
        self.bury(&dead, turn);
        self.clear_ruins(turn);
        if !out.is_empty()
            && playing.len() - out.len() == 1
            && let Some(winner) = { self.playing().next() }
        {
            self.players.place[winner.index()] = 1;
            self.units.activity.as_mut_slice().fill(Activity::Idle);
        }
    }

    fn bury(&mut self, dead: &[usize], turn: &mut Turn<Event>) {
        let mut events = Vec::new();
        for &row in dead {
            let owner = self.units.owner[row];
            debit(&mut self.players.population, owner, 1);
            events.push(Event::Died { owner, kind: self.units.kind[row], at: self.units.pos[row] });
            self.units.despawn(self.units.ids()[row]);
        }
        tell(turn, events);
    }

    /// Removes the buildings that have fallen, and those of seats that are out. Their queues are lost.
    fn clear_ruins(&mut self, turn: &mut Turn<Event>) {
        let mut events = Vec::new();
        for row in 0..self.buildings.len() {
            let (owner, kind, at) = (self.buildings.owner[row], self.buildings.kind[row], self.buildings.pos[row]);
            if self.buildings.hp[row] > 0 && self.players.place.get(owner.index()) == Some(&0) {
                continue;
            }
            for kind in self.buildings.queue[row].into_iter().flatten() {
                debit(&mut self.players.population, owner, self.balance.batch(kind));
            }
            self.buildings.hp[row] = 0;
            self.cover(self.ground().corner_of(at, self.size_of(row)), self.size_of(row), Tile::Rubble);
            self.buildings.despawn(self.buildings.ids()[row]);
            events.push(Event::Destroyed { owner, kind, at });
        }
        tell(turn, events);
    }
}
