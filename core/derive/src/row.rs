//! `#[derive(Row)]`: a struct with one column for each field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{DeriveInput, Error, spanned::Spanned};

use crate::{named_fields, plain};

pub(crate) fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let fields = named_fields(input, "Row")?;
    if let Some((name, _)) = fields.iter().find(|(name, _)| plain(name) == "id") {
        return Err(Error::new_spanned(name, "every table has an `id` column already; give this field another name"));
    }
    let (row, visibility, label) = (&input.ident, &input.vis, plain(&input.ident));
    let columns = format_ident!("{}Columns", label);
    let about = format!("The columns of a table of [`{label}`].");
    let names: Vec<_> = fields.iter().map(|(name, _)| name).collect();
    let declarations = fields.iter().map(|(name, field)| {
        let (visibility, ty, about) = (&field.vis, &field.ty, format!("Each row's `{}`.", plain(name)));
        quote!(#[doc = #about] #visibility #name: ::phalanx_core::Column<#ty>)
    });
    let descriptions = fields.iter().map(|(name, field)| {
        let (ty, label) = (&field.ty, plain(name));
        quote_spanned!(ty.span()=> out.push(::phalanx_core::__private::column::<#ty>(#label, types));)
    });
    Ok(quote! {
        #[doc = #about]
        #[derive(Default)]
        #visibility struct #columns { #(#declarations),* }

        #[automatically_derived]
        impl ::phalanx_core::Row for #row {
            type Columns = #columns;
            const NAME: &'static str = #label;

            fn describe(
                types: &mut ::phalanx_core::schema::Registry,
                out: &mut ::phalanx_core::__private::Vec<::phalanx_core::schema::ColumnInfo>,
            ) {
                #(#descriptions)*
            }

            #[inline]
            fn read(columns: &#columns, row: usize) -> Self {
                Self { #(#names: columns.#names[row]),* }
            }

            #[inline]
            fn write(self, columns: &mut #columns, row: usize) {
                #(columns.#names.set(row, self.#names);)*
            }

            #[inline]
            fn stage(self, columns: &mut #columns) {
                #(::phalanx_core::__private::stage(&mut columns.#names, self.#names);)*
            }

            fn each<'a>(columns: &'a mut #columns, visit: &mut dyn FnMut(&'a mut dyn ::phalanx_core::__private::Rows)) {
                #(visit(&mut columns.#names);)*
            }
        }
    })
}
