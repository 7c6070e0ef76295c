//! `#[derive(Portable)]`: the schema, the encoding and, where every field has one, the stored form.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Fields, Ident, Type, parse_quote, spanned::Spanned};

use crate::plain;

/// A struct, or one variant of an enum.
struct Case<'a> {
    name: String,
    /// `Self { 0: field0, .. }`, which serves as both pattern and constructor.
    form: TokenStream,
    bindings: Vec<Ident>,
    labels: Vec<String>,
    types: Vec<&'a Type>,
}

impl<'a> Case<'a> {
    fn new(name: &Ident, path: TokenStream, fields: &'a Fields) -> Self {
        let members = fields.members();
        let bindings: Vec<_> = (0..fields.len()).map(|n| format_ident!("field{n}")).collect();
        let labels = fields.iter().enumerate().map(|(n, field)| field.ident.as_ref().map_or(n.to_string(), plain));
        Self {
            name: plain(name),
            form: quote!(#path { #(#members: #bindings),* }),
            bindings,
            labels: labels.collect(),
            types: fields.iter().map(|field| &field.ty).collect(),
        }
    }

    /// Each field's type as a `Portable`, spanned so that an error points at the field.
    fn portables(&self) -> Vec<TokenStream> {
        self.types.iter().map(|ty| quote_spanned!(ty.span()=> <#ty as ::phalanx_core::Portable>)).collect()
    }

    fn schema(&self) -> TokenStream {
        let (labels, portables) = (&self.labels, self.portables());
        quote!(&[#((#labels, #portables::shape)),*])
    }

    fn decode(&self) -> TokenStream {
        let (form, bindings, portables) = (&self.form, &self.bindings, self.portables());
        quote!({ #(let #bindings = #portables::decode(input)?;)* ::core::result::Result::Ok(#form) })
    }
}

pub(crate) fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let name = &input.ident;
    let (cases, tagged) = match &input.data {
        Data::Struct(data) => (vec![Case::new(name, quote!(Self), &data.fields)], false),
        Data::Enum(data) if !data.variants.is_empty() => {
            let cases = data.variants.iter().map(|variant| {
                let ident = &variant.ident;
                Case::new(ident, quote!(Self::#ident), &variant.fields)
            });
            (cases.collect(), true)
        }
        _ => return Err(Error::new_spanned(name, "a `Portable` type is a struct, or an enum with a variant")),
    };
    let portable = portable(input, &cases, tagged);
    // The stored form has a one-byte tag.
    let stored = (cases.len() <= 256).then(|| stored(input, &cases, tagged));
    Ok(quote!(#portable #stored))
}

fn portable(input: &DeriveInput, cases: &[Case], tagged: bool) -> TokenStream {
    let (name, label) = (&input.ident, plain(&input.ident));
    let mut generics = input.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(::phalanx_core::Portable)));
    let (params, arguments, bounds) = generics.split_for_impl();

    let encode = cases.iter().zip(0u32..).map(|(case, tag)| {
        let (form, bindings, portables) = (&case.form, &case.bindings, case.portables());
        let tag = tagged.then(|| quote!(::phalanx_core::Portable::encode(&#tag, out);));
        quote!(#form => { #tag #(#portables::encode(#bindings, out);)* })
    });
    let (min_bytes, body, decode) = if tagged {
        let (names, schemas) = (cases.iter().map(|case| &case.name), cases.iter().map(Case::schema));
        let arms = cases.iter().map(Case::decode).zip(0u32..).map(|(decode, tag)| quote!(#tag => #decode));
        let decode = quote! {
            match <u32 as ::phalanx_core::Portable>::decode(input)? {
                #(#arms)*
                tag => ::core::result::Result::Err(::phalanx_core::DecodeError::UnknownVariant(tag)),
            }
        };
        (quote!(1), quote!(::phalanx_core::__private::variants(&[#((#names, #schemas)),*], types)), decode)
    } else {
        let (portables, schema) = (cases[0].portables(), cases[0].schema());
        (
            quote!(0 #(+ #portables::MIN_BYTES)*),
            quote!(::phalanx_core::schema::Body::Struct(::phalanx_core::__private::fields(#schema, types))),
            cases[0].decode(),
        )
    };
    quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #params ::phalanx_core::Portable for #name #arguments #bounds {
            const MIN_BYTES: usize = #min_bytes;

            fn shape(types: &mut ::phalanx_core::schema::Registry) -> ::phalanx_core::schema::Shape {
                types.define::<Self>(#label, |types| #body)
            }

            fn encode(&self, out: &mut ::phalanx_core::__private::Vec<u8>) {
                match self { #(#encode)* }
            }

            fn decode(
                input: &mut ::phalanx_core::Reader<'_>,
            ) -> ::core::result::Result<Self, ::phalanx_core::DecodeError> {
                input.nested(|input| #decode)
            }
        }
    }
}

fn stored(input: &DeriveInput, cases: &[Case], tagged: bool) -> TokenStream {
    let name = &input.ident;
    let mut generics = input.generics.clone();
    // A bound under `for<'a>` may be false without an error; the impl then simply does not apply.
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(for<'any> Self: ::core::marker::Copy + ::phalanx_core::Portable));
    for ty in cases.iter().flat_map(|case| &case.types) {
        predicates.push(parse_quote!(for<'any> #ty: ::phalanx_core::Stored));
    }
    let (params, arguments, bounds) = generics.split_for_impl();

    let sizes = cases.iter().map(|Case { types, .. }| quote!(0 #(+ <#types as ::phalanx_core::Stored>::SIZE)*));
    let store = cases.iter().zip(0..=u8::MAX).map(|(Case { form, bindings, .. }, tag)| {
        let tag = tagged.then(|| quote!(::phalanx_core::__private::put(&#tag, &mut out);));
        quote!(#form => { #tag #(::phalanx_core::__private::put(#bindings, &mut out);)* })
    });
    let load = cases.iter().zip(0..=u8::MAX).map(|(Case { form, bindings, .. }, tag)| {
        quote!(#tag => { #(let #bindings = ::phalanx_core::__private::take(&mut bytes)?;)* #form })
    });
    let tag = if tagged { quote!(::phalanx_core::__private::take::<u8>(&mut bytes)?) } else { quote!(0u8) };
    let tag_size = usize::from(tagged);
    quote! {
        #[automatically_derived]
        #[allow(unused_mut, unreachable_patterns)]
        impl #params ::phalanx_core::Stored for #name #arguments #bounds {
            const SIZE: usize = #tag_size + ::phalanx_core::__private::largest(&[#(#sizes),*]);

            #[inline]
            fn store(&self, mut out: &mut [u8]) {
                match self { #(#store)* }
                out.fill(0);
            }

            #[inline]
            fn load(mut bytes: &[u8]) -> ::core::option::Option<Self> {
                let value = match #tag { #(#load)* _ => return ::core::option::Option::None };
                bytes.iter().all(|&byte| byte == 0).then_some(value)
            }
        }
    }
}
