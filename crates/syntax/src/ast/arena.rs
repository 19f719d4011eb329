//! The pools that hold every node, and the typed indices into them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::*;

/// One node: `ast[id]`. Meaningful only in the [`Ast`] that issued it.
pub struct Id<T>(u32, PhantomData<fn() -> T>);

/// Consecutive nodes: `ast[list]` is a slice.
pub struct List<T> {
    start: Id<T>,
    len: u32,
}

impl<T> Id<T> {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<T> List<T> {
    pub const EMPTY: Self = List { start: Id(0, PhantomData), len: 0 };

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

/// A kind of node that an [`Ast`] has a pool for.
pub trait Node: Copy {
    fn pool(ast: &Ast) -> &Vec<Self>;
    fn pool_mut(ast: &mut Ast) -> &mut Vec<Self>;
}

macro_rules! pools {
    ($($pool:ident: $node:ty,)*) => {
        /// The nodes of a file or of one body.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Ast {
            $($pool: Vec<$node>,)*
        }

        $(impl Node for $node {
            #[inline]
            fn pool(ast: &Ast) -> &Vec<Self> {
                &ast.$pool
            }

            #[inline]
            fn pool_mut(ast: &mut Ast) -> &mut Vec<Self> {
                &mut ast.$pool
            }
        })*
    };
}

pools! {
    items: Item,
    item_ids: ItemId,
    attrs: Attr,
    metas: Meta,
    use_trees: UseTree,
    generic_params: GenericParam,
    predicates: WherePredicate,
    params: Param,
    fields: Field,
    variants: Variant,
    exprs: Expr,
    expr_ids: ExprId,
    stmts: Stmt,
    arms: Arm,
    field_inits: FieldInit,
    lits: Lit,
    macro_calls: MacroCall,
    macro_args: MacroArg,
    pats: Pat,
    pat_ids: PatId,
    field_pats: FieldPat,
    types: Type,
    type_ids: TypeId,
    bounds: Bound,
    paths: Path,
    segments: Segment,
    generic_args: GenericArgs,
    generic_arg_items: GenericArg,
}

impl Ast {
    #[inline]
    pub(crate) fn add<T: Node>(&mut self, node: T) -> Id<T> {
        let pool = T::pool_mut(self);
        pool.push(node);
        Id(pool.len() as u32 - 1, PhantomData)
    }

    #[inline]
    pub(crate) fn list<T: Node>(&mut self, nodes: &[T]) -> List<T> {
        let pool = T::pool_mut(self);
        let start = Id(pool.len() as u32, PhantomData);
        pool.extend_from_slice(nodes);
        List { start, len: nodes.len() as u32 }
    }

    /// The id that the next node of its kind will get.
    pub(crate) fn next<T: Node>(&self) -> Id<T> {
        Id(self.count::<T>() as u32, PhantomData)
    }

    pub(crate) fn count<T: Node>(&self) -> usize {
        T::pool(self).len()
    }

    /// The nodes that were added after there were `count` of their kind.
    pub(crate) fn since<T: Node>(&self, count: usize) -> impl Iterator<Item = Id<T>> + use<T> {
        (count..self.count::<T>()).map(|index| Id(index as u32, PhantomData))
    }

    /// Every node of one kind, in no particular order; some may be unreachable from the root.
    pub fn all<'a, T: Node + 'a>(&'a self) -> impl Iterator<Item = (Id<T>, &'a T)> {
        (0..).map(|index| Id(index, PhantomData)).zip(T::pool(self))
    }
}

impl<T: Node> Index<Id<T>> for Ast {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &T::pool(self)[id.index()]
    }
}

impl<T: Node> IndexMut<Id<T>> for Ast {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut T::pool_mut(self)[id.index()]
    }
}

impl<T: Node> Index<List<T>> for Ast {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &T::pool(self)[list.start.index()..][..list.len()]
    }
}

/// The derives would demand each trait of `T` too.
macro_rules! index_traits {
    ($name:ident, |$this:ident| $key:expr) => {
        impl<T> $name<T> {
            fn key(&self) -> impl Ord + Hash + fmt::Debug + use<T> {
                let $this = self;
                $key
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.key() == other.key()
            }
        }

        impl<T> Hash for $name<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.key().hash(state);
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "#{:?}", self.key())
            }
        }
    };
}

index_traits!(Id, |id| id.0);
index_traits!(List, |list| (list.start.0, list.len));

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}
