//! A module's description of itself, and all that follows one. A module is anybody's code, and may lie.
//!
//! The fields of an input are a description (the specimen's if it is empty), changes to it, and the bytes and the JSON
//! of a value. In place of the last two may come what the game says is hidden, or nothing: then a match is played in
//! which the referee's game and every client's give that description.

use phalanx_core::{
    Branch, Engine, Fault, Fix32, Hidden, Id, Node, Patch, PieceId, Portable, Print, Refusal, Retention, Seat,
    SeatChange, Setup, Simulation, Spot, Stepped, compare, json,
    schema::{Description, Shape, alike},
};
use phalanx_netcode::{Client, Delay, Digest, GameId, Mirror, Patience};
use phalanx_simulator::{Net, ROOM, Who, ms};

use crate::{
    Target, join,
    reshape::reshape,
    shown,
    specimen::{self, HP, Nest},
    split, wire,
};

/// The target.
pub const TARGET: Target = Target { name: "description", run, seeds };

fn run(input: &[u8]) -> bool {
    let [encoded, changes, ref value @ ..] = split(input)[..] else { return false };
    let game = if encoded.is_empty() { Some(specimen()) } else { shown(Description::from_bytes(encoded)) };
    let Some(mut game) = game else { return false };
    assert!(encoded.is_empty() || game.to_bytes() == encoded, "a description has two encodings");
    reshape(changes, &mut game.types, &mut game.parts, &mut [&mut game.command, &mut game.event]);
    match value {
        [bytes, text, ..] => read(&game, bytes, text),
        [hidden] => shown(Portable::from_bytes(hidden)).is_some_and(|hidden| play(&game, Some(hidden))),
        [] => play(&game, None),
    }
}

fn specimen() -> Description {
    Engine::<Nest>::new().describe().expect("an engine describes itself")
}

fn read(game: &Description, bytes: &[u8], text: &[u8]) -> bool {
    _ = (GameId::new(game, Digest::of(b"")), shown(Setup::new(1, 2).checked(game)));
    _ = (game.calendar.date(u64::MAX).to_string(), phalanx_inspect::declarations(game));

    let (types, given) = (&game.types[..], serde_json::from_slice(text).unwrap_or_default());
    let columns = game.parts.iter().flat_map(|part| &part.columns).map(|column| &column.shape);
    let queries = game.queries.iter().flat_map(|query| [&query.question, &query.answer]);
    let mut fits = false;
    for shape in [&game.command, &game.event].into_iter().chain(columns).chain(queries).chain(&game.data) {
        let value = shown(json::decode(types, shape, bytes));
        _ = (json::decode_all(types, shape, bytes), json::ids(types, shape, bytes));
        _ = (json::decode_stored(types, shape, bytes), json::stored_size(types, shape));
        _ = alike((types, shape), (types, &game.command), &|a, b| a == b);
        shown(json::encode(types, shape, &given));
        fits |= value.is_some_and(|value| json::encode(types, shape, &value).as_deref() == Ok(bytes));
    }

    let mut ours = specimen::played(4, 0);
    for (part, info) in (0..).zip(&game.parts) {
        for id in (0..info.columns.len() as u32).map(|column| PieceId { part, column, index: 0 }) {
            let differences = shown(compare::in_piece(game, &mut ours, 0, id, bytes, 8));
            differences.iter().flatten().for_each(|difference| _ = difference.to_string());
        }
    }
    shown(compare::worlds(game, &mut ours, &mut specimen::played(6, 0), 0, 8));
    fits
}

/// Prediction and the referee follow ids through commands, and repair names fields, all by the description.
fn play(game: &Description, hidden: Option<Vec<Hidden>>) -> bool {
    let liar = |honest| Box::new(Liar(honest, game.clone(), hidden.clone()));
    let mut net = Net::new(specimen::game(), 3);
    (net.relays[0].refereed, net.settings.drop_in, net.settings.patience) = (true, true, Patience::Turns(2));
    let start = |net: &mut Net, who: Who| {
        let (mut world, thin) = (net.game.world(), net[who].config.wish.thin);
        world.inner = if thin { Box::new(shown(Mirror::new(*liar(world.inner)))?) } else { liar(world.inner) };
        (net[who].client, net[who].bot) = (shown(Client::new(world, net[who].config.clone()))?, !thin);
        Some(who)
    };
    let predicting = net.join_with(|config| (config.predict, config.input_delay) = (4, Delay::Turns(0)));
    start(&mut net, predicting);
    net.run_for(ms(100));
    // The referee asks for the description when its first thin client comes.
    if let Some(world) = net.relays[0].referee(ROOM) {
        world.inner = liar(std::mem::replace(&mut world.inner, Box::new(Engine::<Nest>::new())));
    }
    let thin = net.join_thin();
    if start(&mut net, thin).is_none() {
        // A client that does not look at the description must not harm the referee either.
        net[thin].client = Client::new(net.game.mirror(), net[thin].config.clone()).expect("it could be made before");
    }
    net.run_for(ms(150));
    let order = specimen::Order::Store(1, Id::from_bits(1)).to_bytes();
    _ = (
        net[predicting].client.corrupt(HP),
        net[thin].client.ask("hp", order[2..].into()),
        net[thin].client.send(order),
    );
    net.run_for(ms(400));
    let turn = net[thin].turn();
    let seen = wire::look_at(net[thin].client.simulation(), turn);
    seen && turn > 4 && net.relays[0].reports.iter().any(|report| !report.findings.fields.is_empty())
}

/// A game with another description, and perhaps another sight.
struct Liar(Box<dyn Simulation>, Description, Option<Vec<Hidden>>);

macro_rules! truthfully {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        fn $name(&mut self, $($argument: $ty),*) -> Result<$result, Fault> {
            self.0.$name($($argument),*)
        }
    )*};
}

impl Simulation for Liar {
    truthfully! {
        start(setup: &Setup) -> ();
        command(seat: Seat, command: &[u8]) -> Option<Refusal>;
        step() -> Stepped;
        save(turn: u64) -> Vec<u8>;
        load(snapshot: &[u8]) -> u64;
        print(turn: u64) -> Print;
        suggest(seat: Seat) -> Vec<Vec<u8>>;
        keep_checkpoints(retention: Retention) -> ();
        restore(turn: u64) -> ();
        branch(turn: u64, node: Node) -> Branch;
        piece(turn: u64, piece: PieceId) -> Vec<u8>;
        patch(turn: u64, patch: &Patch) -> ();
        corrupt(spot: Spot) -> ();
        query(name: &str, seat: Seat, question: &[u8]) -> Vec<u8>;
        change_seat(change: SeatChange) -> ();
        twin() -> Box<dyn Simulation>;
    }

    fn describe(&mut self) -> Result<Description, Fault> {
        Ok(self.1.clone())
    }

    fn sight(&mut self, seat: Option<Seat>) -> Result<Vec<Hidden>, Fault> {
        self.2.clone().map_or_else(|| self.0.sight(seat), Ok)
    }
}

fn seeds() -> Vec<Vec<u8>> {
    // Cutting the parts to at most 200 leaves them as they are.
    let changes = [10, 200].repeat(8);
    let seed = |encoded: Vec<u8>, game: &Description, shape: &Shape, bytes: Vec<u8>| {
        let text = json::decode(&game.types, shape, &bytes).expect("the game wrote it").to_string();
        join([encoded, changes.clone(), bytes, text.into()])
    };
    let (game, mut nest) = (specimen(), specimen::played(4, 0));
    let mut seeds = vec![join([Vec::new(), changes.clone()]), join([game.to_bytes(), Vec::new()])];
    let hidden =
        vec![Hidden::Drift(2, Fix32::ONE), Hidden::Column(6), Hidden::Events(vec![1]), Hidden::Query("q".into())];
    seeds.push(join([Vec::new(), Vec::new(), hidden.to_bytes()]));
    seeds.push(join([Vec::new(), Vec::new(), nest.sight(Some(Seat(1))).expect("the game has a sight").to_bytes()]));
    for _ in 0..24 {
        let commands = nest.suggest(Seat(0)).expect("the game suggests");
        seeds.extend(commands.into_iter().map(|command| seed(Vec::new(), &game, &game.command, command)));
        specimen::play(&mut nest);
    }
    for game in [game, Engine::<skirmish::Skirmish>::new().describe().expect("an engine describes itself")] {
        seeds.push(seed(game.to_bytes(), &game, &game.parts[0].columns[0].shape, Setup::new(1, 2).to_bytes()));
    }
    seeds
}
