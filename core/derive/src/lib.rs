//! The derives of `phalanx-core`. Use them through that crate, which documents them beside their traits.

mod portable;
mod row;
mod world;

use proc_macro::TokenStream;
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, ext::IdentExt, parse_macro_input};

/// Lets a struct or enum be state, a command, an event or part of a query.
#[proc_macro_derive(Portable)]
pub fn derive_portable(input: TokenStream) -> TokenStream {
    portable::expand(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a struct the row of a table, and writes the struct of its columns, named `<Row>Columns`.
#[proc_macro_derive(Row)]
pub fn derive_row(input: TokenStream) -> TokenStream {
    row::expand(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a struct of tables, grids, values, maps and caches a world.
#[proc_macro_derive(World)]
pub fn derive_world(input: TokenStream) -> TokenStream {
    world::expand(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// The fields of a row or world. Both need names, because snapshots and tools find data by name.
fn named_fields<'a>(input: &'a DeriveInput, derive: &str) -> syn::Result<Vec<(&'a Ident, &'a Field)>> {
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, format!("a `{derive}` cannot be generic")));
    }
    match &input.data {
        Data::Struct(data) if matches!(data.fields, Fields::Named(_)) && !data.fields.is_empty() => {
            Ok(data.fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field))).collect())
        }
        _ => Err(Error::new_spanned(&input.ident, format!("a `{derive}` is a struct with at least one named field"))),
    }
}

/// A name as the schema spells it: `r#type` is `type`.
fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}
