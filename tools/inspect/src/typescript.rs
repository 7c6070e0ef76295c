//! TypeScript declarations of a game's types, in the JSON form that the JS API takes and gives.

use std::collections::BTreeSet;

use phalanx_core::{
    json,
    schema::{Body, Description, Fields, PartInfo, PartKind, Shape},
};

/// Names that the declarations use for themselves.
const TAKEN: [&str; 3] = ["Game", "Vec2", "Wide"];

/// How 64-bit numbers appear: in what a page gives, in what it gets as JSON, and in a column.
const GIVEN: &str = "number | string";
const GOT: &str = "string";
const STORED: &str = "number";

/// A module of declarations. Its type `Game` is the parameter that `join`, `solo` and `openReplay` take.
pub fn declarations(game: &Description) -> String {
    let writer = Writer::new(game);
    let mut text = format!(
        "// The types of {}, as `phalanx types` wrote them from its module.\n\
         // `Wide` stands for a 64-bit number, which is decimal text in JSON and a rounded number in a column.\n\n\
         export type Vec2 = {{ x: number; y: number }};\n",
        quoted(&format!("{} {}", game.name, game.version))
    );
    for ((ty, name), &wide) in game.types.iter().zip(&writer.names).zip(&writer.wide) {
        let parameter = if wide { format!("<Wide = {GOT}>") } else { String::new() };
        text += &format!("\nexport type {name}{parameter} ={};\n", writer.body(&ty.body));
    }
    let queries = game.queries.iter().map(|query| {
        let (question, answer) = (writer.shape(&query.question, GIVEN), writer.shape(&query.answer, GOT));
        (&*query.name, format!("{{ question: {question}; answer: {answer} }}"))
    });
    let parts = |kind: fn(&PartKind) -> bool| {
        let parts = game.parts.iter().skip(1).filter(|part| kind(&part.kind));
        block(parts.map(|part| (&*part.name, writer.part(part))), 1)
    };
    let members = [
        ("command", writer.shape(&game.command, GIVEN)),
        ("event", writer.shape(&game.event, GOT)),
        ("data", game.data.as_ref().map_or("undefined".into(), |shape| writer.shape(shape, GOT))),
        ("queries", block(queries, 1)),
        ("tables", parts(|kind| matches!(kind, PartKind::Table(_)))),
        ("grids", parts(|kind| *kind == PartKind::Grid)),
        ("values", parts(|kind| *kind == PartKind::Value)),
        ("maps", parts(|kind| *kind == PartKind::Map)),
    ];
    text + &format!("\nexport type Game = {};", block(members, 0))
}

struct Writer<'a> {
    game: &'a Description,
    /// For each type, an identifier that is its alone. Rust's generics and modules give one name to several.
    names: Vec<String>,
    /// For each type, whether it has a 64-bit number anywhere in it.
    wide: Vec<bool>,
}

impl<'a> Writer<'a> {
    fn new(game: &'a Description) -> Self {
        let mut taken = BTreeSet::from(TAKEN.map(String::from));
        let names = game.types.iter().map(|ty| {
            let mut name: String = ty.name.chars().filter(char::is_ascii_alphanumeric).collect();
            // TypeScript's keywords all begin with a small letter.
            if !name.starts_with(|first: char| first.is_ascii_uppercase()) {
                name.insert(0, 'T');
            }
            let mut numbered = [name.clone()].into_iter().chain((2u32..).map(|number| format!("{name}_{number}")));
            numbered.find(|name| taken.insert(name.clone())).unwrap_or_default()
        });
        let mut writer = Self { game, names: names.collect(), wide: vec![false; game.types.len()] };
        // Types can hold one another in any order, so this spreads until nothing changes.
        loop {
            let wide = Vec::from_iter(game.types.iter().map(|ty| match &ty.body {
                Body::Struct(fields) => fields.iter().any(|field| writer.is_wide(&field.1)),
                Body::Enum(variants) => variants.iter().flat_map(|it| &it.1).any(|field| writer.is_wide(&field.1)),
            }));
            if std::mem::replace(&mut writer.wide, wide) == writer.wide {
                return writer;
            }
        }
    }

    fn is_wide(&self, shape: &Shape) -> bool {
        match shape {
            Shape::U64 | Shape::I64 | Shape::Fix64 => true,
            Shape::Option(item) | Shape::List(item) | Shape::Set(item) | Shape::Array(item, _) => self.is_wide(item),
            Shape::Map(key, item) => self.is_wide(key) || self.is_wide(item),
            Shape::Tuple(items) => items.iter().any(|item| self.is_wide(item)),
            Shape::Named(index) => self.wide.get(*index as usize) == Some(&true),
            _ => false,
        }
    }

    fn shape(&self, shape: &Shape, wide: &str) -> String {
        match shape {
            Shape::Bool => "boolean".into(),
            Shape::Text => "string".into(),
            Shape::Opaque => "number[]".into(),
            Shape::Vec2 => "Vec2".into(),
            Shape::U64 | Shape::I64 | Shape::Fix64 => wide.into(),
            Shape::Option(item) if json::encode(&self.game.types, item, &Default::default()).is_ok() => {
                format!("[{}] | null", self.shape(item, wide))
            }
            Shape::Option(item) => format!("{} | null", self.shape(item, wide)),
            Shape::List(item) | Shape::Set(item) | Shape::Array(item, _) => match self.shape(item, wide) {
                item if item.contains('|') => format!("({item})[]"),
                item => format!("{item}[]"),
            },
            Shape::Map(key, item) => format!("{}[]", self.tuple([&**key, item].into_iter(), wide)),
            Shape::Tuple(items) if items.is_empty() => "null".into(),
            Shape::Tuple(items) => self.tuple(items.iter(), wide),
            Shape::Named(index) => match self.names.get(*index as usize) {
                Some(name) if self.is_wide(shape) && wide != GOT => format!("{name}<{wide}>"),
                name => name.map_or("unknown", |name| name).into(),
            },
            _ => "number".into(),
        }
    }

    fn tuple<'s>(&self, items: impl Iterator<Item = &'s Shape>, wide: &str) -> String {
        format!("[{}]", Vec::from_iter(items.map(|item| self.shape(item, wide))).join(", "))
    }

    fn fields(&self, fields: &Fields) -> String {
        match &fields[..] {
            [] => "null".into(),
            [(name, only)] if name == "0" => self.shape(only, "Wide"),
            [(name, _), ..] if name == "0" => self.tuple(fields.iter().map(|field| &field.1), "Wide"),
            _ => {
                let members =
                    fields.iter().map(|(name, shape)| format!("{}: {}", key(name), self.shape(shape, "Wide")));
                format!("{{ {} }}", Vec::from_iter(members).join("; "))
            }
        }
    }

    fn body(&self, body: &Body) -> String {
        let variant = |(name, fields): &(String, Fields)| match fields.is_empty() {
            true => format!("\n  | {}", quoted(name)),
            false => format!("\n  | {{ {}: {} }}", key(name), self.fields(fields)),
        };
        match body {
            Body::Struct(fields) => format!(" {}", self.fields(fields)),
            Body::Enum(variants) if variants.is_empty() => " never".into(),
            Body::Enum(variants) => variants.iter().map(variant).collect(),
        }
    }

    /// A table's row, a grid's cell, a value, or a map's entry.
    fn part(&self, part: &PartInfo) -> String {
        let last = |wide| part.columns.last().map_or("unknown".into(), |column| self.shape(&column.shape, wide));
        let columns = part.columns.iter().filter(|column| column.name != "$slots");
        match part.kind {
            PartKind::Table(_) => block(columns.map(|column| (&*column.name, self.shape(&column.shape, STORED))), 2),
            PartKind::Grid => last(STORED),
            _ => last(GOT),
        }
    }
}

/// An object type with a member on each line, at this depth of indentation.
fn block<'a>(members: impl IntoIterator<Item = (&'a str, String)>, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let lines: String = members.into_iter().map(|(name, ty)| format!("\n{indent}  {}: {ty};", key(name))).collect();
    if lines.is_empty() { "{}".into() } else { format!("{{{lines}\n{indent}}}") }
}

fn key(name: &str) -> String {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    if name.chars().all(plain) && name.starts_with(|first: char| !first.is_ascii_digit()) {
        name.into()
    } else {
        quoted(name)
    }
}

/// A module is outside input, so no name of it may end its string or its line.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        ' '..='~' if letter != '\'' && letter != '\\' => letter.to_string(),
        _ => letter.escape_unicode().to_string(),
    });
    format!("'{}'", String::from_iter(escaped))
}

#[cfg(test)]
mod tests {
    use phalanx_core::{
        Engine, Fix64, Game, Portable, Refusal, Seat, Setup, SetupError, Simulation, Turn, Value, World,
    };

    #[derive(Clone, Portable)]
    struct Pair<T>(T, T);

    #[derive(Clone, Portable)]
    enum Plan {
        Rest,
        Pay(Pair<Fix64>),
        Then { next: Vec<Plan>, wait: Option<Option<Pair<u8>>> },
    }

    #[derive(World)]
    struct Odd {
        plan: Value<Plan>,
    }

    impl Game for Odd {
        const NAME: &str = "o'\ndd";
        type Command = Plan;
        type Event = ();

        fn start(_: &Setup) -> Result<Self, SetupError> {
            Ok(Self { plan: Value::new(Plan::Rest) })
        }

        fn command(&mut self, _: Seat, plan: Plan, _: &mut Turn<()>) -> Result<(), Refusal> {
            *self.plan = plan;
            Ok(())
        }

        fn step(&mut self, _: &mut Turn<()>) {}
    }

    #[test]
    fn generic_recursive_and_wide_types_keep_apart() {
        let text = super::declarations(&Engine::<Odd>::new().describe().unwrap());
        for expected in [
            r"// The types of 'o\u{27}\u{a}dd ",
            "export type Plan<Wide = string> =\n  | 'Rest'\n  | { Pay: Pair<Wide> }\n",
            "  | { Then: { next: Plan<Wide>[]; wait: [Pair_2 | null] | null } };",
            "export type Pair<Wide = string> = [Wide, Wide];",
            "export type Pair_2 = [number, number];",
            "  command: Plan<number | string>;\n  event: null;",
            "  values: {\n    plan: Plan;\n  };",
        ] {
            assert!(text.contains(expected), "{expected} is not in\n{text}");
        }
    }
}
