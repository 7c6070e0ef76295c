//! `#[derive(World)]`: lists a struct's parts for the engine.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{DeriveInput, spanned::Spanned};

use crate::{named_fields, plain};

pub(crate) fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let fields = named_fields(input, "World")?;
    let world = &input.ident;
    let names: Vec<_> = fields.iter().map(|(name, _)| name).collect();
    let labels = names.iter().map(|name| plain(name));
    let parts: Vec<_> = fields
        .iter()
        .map(|(_, syn::Field { ty, .. })| quote_spanned!(ty.span()=> <#ty as ::phalanx_core::__private::Part>))
        .collect();
    Ok(quote! {
        #[automatically_derived]
        impl ::phalanx_core::World for #world {
            fn describe(
                types: &mut ::phalanx_core::schema::Registry,
                out: &mut ::phalanx_core::__private::Vec<::phalanx_core::schema::PartInfo>,
            ) {
                #(out.extend(#parts::describe(#labels, types));)*
            }

            fn unloaded() -> Self {
                Self { #(#names: #parts::unloaded()),* }
            }

            fn parts<'a>(&'a mut self, visit: &mut dyn FnMut(&'a mut dyn ::phalanx_core::__private::Part)) {
                #(visit(&mut self.#names);)*
            }
        }
    })
}
