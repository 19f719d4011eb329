//! Keeps results that live as long as the build from holding spare room.

/// Moves `items` to a buffer of exactly their size. `shrink_to_fit` would not do: the allocator
/// leaves a block where it is unless it shrinks by more than half.
pub fn fit<T>(items: &mut Vec<T>) {
    if items.capacity() > items.len() + items.len() / 8 {
        let mut exact = Vec::with_capacity(items.len());
        exact.append(items);
        *items = exact;
    }
}

/// Like [`fit`], for an arena or any other list that converts to and from a vector.
pub fn fitted<T, List: From<Vec<T>> + Into<Vec<T>>>(list: List) -> List {
    let mut items = list.into();
    fit(&mut items);
    items.into()
}
