//! What memory is known to hold along one path, so that a load can reuse an earlier value.

use rustc_hash::FxHashMap;

use super::Context;
use crate::cfg::Cfg;
use crate::{Block, Builder, CastOp, Function, Op, ParamFacts, Piece, Target, Type, Value};

/// The oldest cell is forgotten past this many, which keeps every step constant-time.
const MAX_CELLS: usize = 16;
/// How far a pointer is followed back to its object.
const MAX_DERIVATIONS: usize = 4;

#[derive(Clone, Default)]
pub(super) struct Memory {
    cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
struct Cell {
    addr: Value,
    piece: Piece,
    object: Object,
    value: Value,
}

/// What a pointer is derived from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    /// A stack slot or a new heap object, which no parameter can point into.
    Fresh(u32),
    Param {
        value: Value,
        exclusive: bool,
    },
    Unknown,
}

impl Object {
    fn of(function: &Function, addr: Value) -> Self {
        let step = |&pointer: &Value| {
            if let Op::PtrAdd(base, _) = *function.op(pointer) { Some(base) } else { None }
        };
        let base =
            std::iter::successors(Some(addr), step).take(MAX_DERIVATIONS).last().unwrap_or(addr);
        match function.op(base) {
            Op::Alloca(slot, _) => Object::Fresh(slot.as_u32() << 1),
            Op::HeapAlloc(_) => Object::Fresh(base.as_u32() << 1 | 1),
            _ if (base.as_u32() as usize) < function.signature.params.len() => Object::Param {
                value: base,
                exclusive: function.facts(base).contains(ParamFacts::NO_ALIAS),
            },
            _ => Object::Unknown,
        }
    }

    fn may_overlap(self, other: Object) -> bool {
        match (self, other) {
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            (Object::Param { exclusive: false, .. }, Object::Param { exclusive: false, .. }) => {
                true
            }
            _ => self == other,
        }
    }
}

impl Memory {
    /// The value that the load `inst` would read, if that is known. Otherwise remembers `inst`.
    pub fn load(
        &mut self,
        builder: &mut Builder,
        addr: Value,
        offset: u32,
        ty: Type,
        inst: Value,
    ) -> Option<Value> {
        let same_bytes = |cell: &&Cell| {
            cell.addr == addr && cell.piece.offset == offset && cell.piece.ty.bytes() == ty.bytes()
        };
        match self.cells.iter().find(same_bytes) {
            Some(cell) => {
                let bits =
                    if cell.piece.ty == ty { cell.value } else { builder.as_int(cell.value) };
                Some(builder.cast(CastOp::Bitcast, bits, ty))
            }
            None => {
                self.remember(Cell {
                    addr,
                    piece: Piece { offset, ty },
                    object: Object::of(builder, addr),
                    value: inst,
                });
                None
            }
        }
    }

    fn remember(&mut self, cell: Cell) {
        if self.cells.len() == MAX_CELLS {
            self.cells.remove(0);
        }
        self.cells.push(cell);
    }

    /// Takes in what `op` writes.
    #[inline]
    pub fn apply(&mut self, function: &Function, op: &Op) {
        match *op {
            Op::Store { addr, offset, value } => {
                let (piece, object) =
                    (Piece { offset, ty: function.ty(value) }, Object::of(function, addr));
                self.cells.retain(|cell| {
                    let apart = cell.piece.end() <= offset || piece.end() <= cell.piece.offset;
                    if cell.addr == addr { apart } else { !cell.object.may_overlap(object) }
                });
                self.remember(Cell { addr, piece, object, value });
            }
            Op::MemCopy { dst, .. } | Op::MemSet { dst, .. } => {
                let object = Object::of(function, dst);
                self.cells.retain(|cell| !cell.object.may_overlap(object));
            }
            Op::Load { .. } | Op::PanicIf(..) | Op::Assume(_) | Op::Cold | Op::HeapAlloc(_) => {}
            _ if op.is_pure() => {}
            _ => self.cells.clear(),
        }
    }
}

/// Where the function lets go of the addresses of its own objects and its exclusive parameters.
/// Until then, no pointer that it loads or is given can point into them.
pub(super) struct Exposure<'a> {
    cfg: &'a Cfg,
    /// The least rank from which a use that may keep the address can have run.
    since: FxHashMap<Object, u32>,
}

impl<'a> Exposure<'a> {
    pub fn new(function: &Function, cfg: &'a Cfg) -> Self {
        let mut since = FxHashMap::default();
        // Within a loop, a later block can have run before an earlier one.
        let (mut outermost_start, mut outermost_end) = (0, 0);
        for (&block, rank) in cfg.order.iter().zip(0..) {
            if rank > outermost_end {
                outermost_start = rank;
            }
            outermost_end = cfg
                .incoming(block)
                .iter()
                .map(|edge| cfg.rank(edge.from))
                .fold(outermost_end, u32::max);
            let mut expose =
                |value| _ = since.entry(Object::of(function, value)).or_insert(outermost_start);
            let data = &function.blocks[block];
            for &inst in &data.insts {
                match *function.op(inst) {
                    Op::Load { .. } | Op::MemCopy { .. } | Op::MemSet { .. } | Op::PanicIf(..) => {}
                    Op::PtrAdd(..) if Object::of(function, inst) != Object::Unknown => {}
                    Op::Store { value, .. } => expose(value),
                    ref op => op.for_each_operand(&mut expose),
                }
            }
            data.terminator.edges().iter().flat_map(|edge| &edge.args).for_each(|&arg| expose(arg));
        }
        Self { cfg, since }
    }

    /// Whether `inst` may change what `load` reads. Both are in the loop of `header`.
    pub fn may_write(&self, function: &Function, inst: Value, load: Value, header: Block) -> bool {
        let is_private = |object| {
            matches!(object, Object::Fresh(_) | Object::Param { exclusive: true, .. })
                && self.since.get(&object).is_none_or(|&rank| rank > self.cfg.rank(header))
        };
        clashes(function, inst, load, is_private)
    }
}

/// Whether `inst` is a store that may change what `load` reads.
pub(super) fn overwrites(function: &Function, inst: Value, load: Value) -> bool {
    clashes(function, inst, load, |_| false)
}

/// No unknown pointer points into an object that `is_private`.
fn clashes(
    function: &Function,
    inst: Value,
    load: Value,
    is_private: impl Fn(Object) -> bool,
) -> bool {
    let (&Op::Store { addr, offset, value }, &Op::Load { addr: source, offset: start, .. }) =
        (function.op(inst), function.op(load))
    else {
        return false;
    };
    if addr == source {
        return offset < start + function.ty(load).bytes()
            && start < offset + function.ty(value).bytes();
    }
    match (Object::of(function, addr), Object::of(function, source)) {
        (Object::Unknown, other) | (other, Object::Unknown) => !is_private(other),
        (written, read) => written.may_overlap(read),
    }
}

/// Whether what `addr` points at stays the same for the whole call.
pub(super) fn is_invariant(function: &Function, addr: Value) -> bool {
    matches!(Object::of(function, addr), Object::Param { value, .. } if function.facts(value).contains(ParamFacts::READ_ONLY))
}

/// The result of a load from read-only data. Reading a vtable is what makes a dynamic call direct.
pub(super) fn read_constant(
    builder: &mut Builder,
    context: &dyn Context,
    addr: Value,
    offset: u32,
    ty: Type,
) -> Option<Value> {
    let Op::DataAddr(symbol, base) = *builder.op(addr) else { return None };
    let data = context.constant(symbol)?;
    let start = u64::from(base) + u64::from(offset);
    let end = start + u64::from(ty.bytes());
    let next = data.relocations.partition_point(|relocation| relocation.offset + 8 <= start);
    let Some(relocation) = data.relocations.get(next).filter(|relocation| relocation.offset < end)
    else {
        return Some(builder.bits(ty, data.bits(start, ty)));
    };
    let address = match (relocation.target, u32::try_from(relocation.addend).ok()?) {
        _ if relocation.offset != start || ty != Type::Ptr => return None,
        (Target::Function(symbol), 0) => Op::FuncAddr(symbol),
        (Target::Function(_), _) => return None,
        (Target::Data(symbol), addend) => Op::DataAddr(symbol, addend),
    };
    Some(builder.intern(address, ty))
}
