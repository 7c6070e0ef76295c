//! Everyone leaves, and the match goes on another day or elsewhere.

use phalanx_core::{Holder, Seat};
use phalanx_netcode::{
    Client, ClientConfig, Digest, Opening, PackId,
    file::{Ending, Reader},
    wire::{Control, SavedSeats},
};
use phalanx_simulator::{Game, Net, Who, ms, secs};

use crate::support::*;

const DAY: u64 = 24 * 3600;

fn opening(net: &Net, save: &[u8], seats: SavedSeats) -> Opening {
    Opening::Save(Box::new(Ending::read(Reader::open(save).unwrap()).unwrap()), net.settings.clone(), seats)
}

/// Starts a client on the second relay.
fn elsewhere(net: &mut Net, change: impl FnOnce(&mut ClientConfig)) -> Who {
    net.join_with(|config| {
        (config.relay, config.opening) = ("ws://relay-1".into(), Opening::None);
        change(config);
    })
}

#[test]
fn a_match_that_everyone_left_resumes_days_later_by_token() {
    for (age, crashes) in [(50, false), (50, true), (1100, false), (1100, true)] {
        let (mut net, [a, b]) = playing(|_| ());
        (net[a].bot, net[b].bot) = (true, true);
        net.play(age);
        if crashes {
            [a, b].into_iter().for_each(|who| net.crash(who));
        } else {
            leave(&mut net, &[a, b]);
        }
        net.run_for(secs(3 * DAY));
        assert!(net.relays[0].room("room").is_none());
        let (left_at, second) = (net[a].turn(), net.restart(b));
        net.run_for(secs(5));
        assert_eq!(net[second].waiting().unwrap().missing, [(Seat(0), "p0".into())]);
        let first = net.restart(a);
        net.run_until(|net| net[first].turn() >= left_at);
        assert!(net[first].turn() <= left_at + 2, "it stood still meanwhile");
        assert_eq!([first, second].map(|who| net[who].seat()), [Seat(0), Seat(1)]);
        assert_sound(&mut net, 0);
        assert_eq!(net.relays[0].store.journals.len(), 1);
        assert!(net[first].ledger().seats.iter().all(|seat| seat.holder == Holder::Player));
    }
}

#[test]
fn a_kept_match_gives_a_seat_for_its_password() {
    let mut net = Net::new(Game::minimal(), 2);
    let claim = |net: &mut Net, seat, password: &str| {
        net.join_with(|config| {
            (config.wish.seat, config.wish.seat_password) = (Some(Seat(seat)), Some(password.into()))
        })
    };
    let old = [claim(&mut net, 0, "zero"), claim(&mut net, 1, "one")];
    net.play(100);
    leave(&mut net, &old);
    net.run_for(secs(DAY));
    let wrong = claim(&mut net, 1, "zero");
    assert_eq!(refusal(&mut net, wrong), "the password of seat 1 is wrong");
    let new = [claim(&mut net, 1, "one"), claim(&mut net, 0, "zero")];
    net.run_until(|net| net[new[0]].turn() > 100);
    assert_sound(&mut net, 0);
    assert_eq!((new.map(|who| net[who].seat()), net.relays[0].store.journals.len()), ([Seat(1), Seat(0)], 1));
}

#[test]
fn any_client_saves_at_any_time() {
    for has_checkpoints in [true, false] {
        let mut net = Net::new(Game::minimal(), 2);
        let [a, b, observer] = [net.join(), net.join(), net.observe()];
        net.peers.iter_mut().for_each(|peer| peer.client.simulation().has_checkpoints = has_checkpoints);
        net.run_until(|net| net[observer].client.turn().is_some());
        let (mut orders, mut saves) = (Orders::default(), Vec::new());
        for stage in 0..40 {
            match stage {
                10 | 20 => net[a].client.control(Control::Pause(stage == 10)).unwrap(),
                30 => net.unplug(b),
                _ => {}
            }
            for who in [a, b, observer] {
                saves.push((net[who].ledger().clone(), net[who].client.save().unwrap()));
            }
            orders.give(&mut net, &[a, b], ms(40));
        }
        net.plug(b);
        assert_sound(&mut net, 0);
        orders.assert_ran(&net[observer]);
        let prints = net[a].prints();
        for (ledger, save) in saves {
            assert_eq!(*Ending::read(Reader::open(&save).unwrap()).unwrap().ledger(), ledger);
            assert_eq!(replay(&net.game, &save)[&ledger.turn], *prints.get(&ledger.turn).unwrap_or(&start(&net)));
        }
    }
}

fn start(net: &Net) -> phalanx_core::Print {
    let mut world = net.game.world().inner;
    world.start(&net.setup).and_then(|()| world.print(0)).unwrap()
}

#[test]
fn a_save_from_a_pause_resumes_on_another_relay_by_token_with_its_early_commands() {
    for has_checkpoints in [true, false] {
        let (mut net, [a, b]) = playing(|_| ());
        net[b].client.simulation().has_checkpoints = has_checkpoints;
        ask(&mut net, a, Control::Pause(true));
        Orders::default().give(&mut net, &[a, b], ms(200));
        let (save, turn) = (net[b].client.save().unwrap(), net[b].turn());
        // The first match goes on too, and shows what the save's future must be.
        ask(&mut net, a, Control::Pause(false));
        net.play(60);
        [a, b].into_iter().for_each(|who| net.crash(who));

        let (opening, tokens) = (opening(&net, &save, SavedSeats::default()), [a, b].map(|who| net[who].config.token));
        let loader = elsewhere(&mut net, |config| (config.opening, config.token) = (opening, tokens[1]));
        net[loader].client.simulation().has_checkpoints = has_checkpoints;
        net.run_for(secs(1));
        let stranger = elsewhere(&mut net, |_| ());
        assert!(refusal(&mut net, stranger).contains("kept for its token"));
        let other = elsewhere(&mut net, |config| config.token = tokens[0]);
        net.run_for(secs(1));
        assert_eq!([other, loader].map(|who| (net[who].seat().0, net[who].turn())), [(0, turn), (1, turn)]);
        ask(&mut net, other, Control::Pause(false));
        assert_sound(&mut net, 1);
        assert_eq!(net[other].prints()[&(turn + 20)], net[a].prints()[&(turn + 20)]);
        assert_eq!(net[loader].client.send(order(0)), Ok(6));
    }
}

#[test]
fn the_seats_of_a_save_are_claimed_by_password_or_left_open() {
    let (mut net, players) = playing::<3>(|_| ());
    let save = net[players[0]].client.save().unwrap();
    players.into_iter().for_each(|who| net.crash(who));
    let mut seats = SavedSeats::default();
    (seats.open, seats.passwords) = (true, [(Seat(0), "zero".into())].into());
    let opening = opening(&net, &save, seats);
    let loader = elsewhere(&mut net, |config| config.opening = opening);
    net.run_for(secs(1));
    let [open, surplus] = [(); 2].map(|()| elsewhere(&mut net, |config| config.wish.seat = Some(Seat(0))));
    assert!(refusal(&mut net, surplus).contains("kept for its token or password"));
    let [wrong, right] = ["nil", "zero"].map(|password| {
        elsewhere(&mut net, |it| (it.wish.seat, it.wish.seat_password) = (Some(Seat(0)), Some(password.into())))
    });
    assert_eq!(refusal(&mut net, wrong), "the password of seat 0 is wrong");
    assert_sound(&mut net, 1);
    assert_eq!([right, loader, open].map(|who| net[who].seat().0), [0, 1, 2]);
}

#[test]
fn a_save_does_not_open_with_other_packs() {
    let (mut net, [a]) = playing(|_| ());
    let (save, mut config) = (net[a].client.save().unwrap(), net.config());
    config.opening = opening(&net, &save, SavedSeats::default());
    config.game.packs.push(PackId { name: "extra".into(), digest: Digest::of(b"extra") });
    let error = Client::new(net.game.world(), config).err().unwrap().to_string();
    assert!(error.contains(&format!("only those given have \"extra\" ({})", Digest::of(b"extra"))), "{error}");
}

#[test]
fn no_token_or_password_is_in_any_journal_save_or_recording() {
    let mut net = Net::new(Game::minimal(), 2);
    (net.settings.relays, net.settings.snapshot_every) = (vec!["ws://relay-1".into()], 20);
    let [a, b] = [(); 2].map(|()| {
        net.join_with(|config| {
            (config.wish.password, config.wish.seat_password) =
                (Some("room secret".into()), Some("seat secret".into()));
            config.record = true;
        })
    });
    net.play(50);
    net.crash(b);
    let again = net.restart(b);
    net.play(50);
    net.crash_relay(0);
    assert_sound(&mut net, 1);
    let mut files = vec![net[a].client.save().unwrap(), net[again].client.save().unwrap()];
    files.extend(net.peers.iter().map(|peer| peer.recording.clone()));
    files.extend([0, 1].map(|relay| net.relays[relay].journal().bytes.clone()));

    let holds = |file: &[u8], bytes: &[u8]| file.windows(bytes.len()).any(|window| window == bytes);
    let (token, salt) = (net[b].config.token, net.relays[0].journal().id.0);
    let hashed = |password: &str| Digest::of(&[&salt, password.as_bytes()].concat()).0.to_vec();
    let secrets =
        [token.0.into(), token.reveal().into(), "secret".into(), hashed("room secret"), hashed("seat secret")];
    for file in &files {
        assert!(holds(file, &token.digest().0) && !replay(&net.game, file).is_empty());
        assert!(!secrets.iter().any(|secret: &Vec<u8>| holds(file, secret)));
    }
    let beside = net.relays[0].store.secrets.values().next().unwrap();
    assert!(holds(beside, &hashed("room secret")) && !holds(beside, b"secret"));
    assert!(!format!("{:?}", net[b].config).contains("secret"));
}
