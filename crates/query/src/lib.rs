//! `#[query]`: a memoised function whose key is any `'static` value.
//!
//! Its results are kept by salsa, or by `riddle_base::memo` if the database is untracked.
//!
//! Salsa takes a lone argument for one of its own structs, and interns the arguments only when
//! there are several. Our keys (`DefId`, `Ty`, instances) are interned outside salsa, so the
//! attribute adds a unit argument behind the caller's back.

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, ItemFn, Path, ReturnType, Type, parse_macro_input};

/// Memoises `fn name(db: &dyn Db, keys..) -> T`, which callers then see as returning `&T`.
///
/// `#[query(copy)]` returns `T` itself. `#[query(on_cycle = f)]` gives every query on a cycle the
/// value `f(db, keys..)`; without it a cycle panics.
#[proc_macro_attribute]
pub fn query(options: TokenStream, item: TokenStream) -> TokenStream {
    let (mut copy, mut on_cycle) = (false, None::<Path>);
    let parser = syn::meta::parser(|meta| {
        if meta.path.is_ident("copy") {
            copy = true;
        } else if meta.path.is_ident("on_cycle") {
            on_cycle = Some(meta.value()?.parse()?);
        } else {
            return Err(meta.error("expected `copy` or `on_cycle = function`"));
        }
        Ok(())
    });
    parse_macro_input!(options with parser);
    expand(parse_macro_input!(item as ItemFn), copy, on_cycle)
}

fn expand(function: ItemFn, copy: bool, on_cycle: Option<Path>) -> TokenStream {
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let ReturnType::Type(_, value) = &sig.output else {
        return quote!(compile_error!("a query returns a value");).into();
    };
    let (name, inputs) = (&sig.ident, sig.inputs.iter());
    let memo = format_ident!("{name}_query");
    let types: Vec<_> = (sig.inputs.iter().skip(1))
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(&typed.ty) } else { None })
        .collect();
    let keys: Vec<_> = (0..types.len()).map(|index| format_ident!("key{index}")).collect();
    let (mode, result) =
        if copy { (quote!(copy), quote!(#value)) } else { (quote!(ref), quote!(&'db #value)) };
    let (lifetime, db_lifetime) = (!copy).then(|| (quote!(<'db>), quote!('db))).unzip();
    let cycle_option = on_cycle.as_ref().map(|_| quote!(, cycle_result = recover));
    let fallback = match &on_cycle {
        Some(fallback) => quote!(Some(&|(#(#keys,)*)| #fallback(db, #(#keys),*))),
        None => quote!(None),
    };
    let ordinal = match types[..] {
        [ty] if has_ordinal(ty) => quote!(Some(key0.ordinal())),
        _ => quote!(None),
    };
    let dereference = copy.then(|| quote!(*));
    let recover = on_cycle.map(|fallback| {
        quote! {
            fn recover(db: &dyn Db, _: salsa::Id, #(#keys: #types,)* _: ()) -> #value {
                #fallback(db, #(#keys),*)
            }
        }
    });
    let (unit_parameter, unit) =
        (!keys.is_empty()).then(|| (quote!(_unit: ()), quote!(()))).unzip();
    quote! {
        #(#attrs)*
        #vis fn #name #lifetime(db: &#db_lifetime dyn Db, #(#keys: #types),*) -> #result {
            fn compute(#(#inputs),*) -> #value #block
            #recover
            #[salsa::tracked(returns(#mode) #cycle_option)]
            fn #memo(db: &dyn Db, #(#keys: #types,)* #unit_parameter) -> #value {
                compute(db, #(#keys),*)
            }
            static QUERY: riddle_base::memo::Query = riddle_base::memo::Query::new(stringify!(#name));
            let Some(memos) = db.database().memos() else { return #memo(db, #(#keys,)* #unit) };
            #dereference memos.get(&QUERY, ((#(#keys,)*), #ordinal), |(#(#keys,)*)| compute(db, #(#keys),*), #fallback)
        }
    }
    .into()
}

/// Whether keys of this type are numbered, which makes their results quicker to find.
fn has_ordinal(key: &Type) -> bool {
    matches!(key, Type::Path(ty) if ty.path.is_ident("DefId") || ty.path.is_ident("Instance"))
}
