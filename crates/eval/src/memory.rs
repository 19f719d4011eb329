//! The objects that an evaluation can address.
//!
//! An address holds the number of its object above bit 32 and an offset below, so that comparing and
//! offsetting pointers is plain arithmetic. A mark, which follows a word through memory, tells
//! addresses from integers; the marked words of the result become relocations.

use std::collections::BTreeSet;

use riddle_base::Symbol;
use riddle_lir::{Data, DataKind, Relocation, Target, Type};
use rustc_hash::FxHashMap;

use crate::{Error, Program};

/// The most bytes that may be written, in all live objects together. Trailing zeros are free.
const MAX_BYTES: usize = 256 << 20;
const WORD: usize = 8;

#[derive(Clone, Copy, Default)]
pub(crate) struct Scalar {
    pub bits: u128,
    pub is_address: bool,
}

impl From<u128> for Scalar {
    fn from(bits: u128) -> Self {
        Self { bits, is_address: false }
    }
}

impl Scalar {
    fn address(object: usize, offset: i64) -> Self {
        Self { bits: (object as u128 + 1) << 32, is_address: true }.offset(offset)
    }

    pub fn offset(self, bytes: i64) -> Self {
        Self { bits: (self.bits as u64).wrapping_add_signed(bytes).into(), ..self }
    }

    fn split(self) -> Option<(usize, usize)> {
        let object = (self.bits >> 32).checked_sub(1).filter(|_| self.is_address)?;
        Some((object as usize, self.bits as u32 as usize))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    Owned,
    #[default]
    Freed,
    /// Something of the program's, whose contents have not been needed.
    Named(Target),
    Loaded(Symbol),
}

#[derive(Default)]
struct Object {
    state: State,
    size: usize,
    align: u32,
    /// The first bytes; the rest are zero.
    bytes: Vec<u8>,
    /// The offsets of the words that are addresses.
    addresses: BTreeSet<usize>,
}

impl Object {
    fn read(&self, offset: usize, out: &mut [u8]) {
        let stored = self.bytes.get(offset..).unwrap_or_default();
        let length = stored.len().min(out.len());
        out[..length].copy_from_slice(&stored[..length]);
    }

    fn unmark(&mut self, offset: usize, length: usize) {
        while let Some(&hit) =
            self.addresses.range(offset.saturating_sub(WORD - 1)..offset + length).next()
        {
            self.addresses.remove(&hit);
        }
    }
}

pub(crate) struct Memory<'a> {
    program: &'a dyn Program,
    objects: Vec<Object>,
    named: FxHashMap<Target, usize>,
    free: Vec<usize>,
    used: usize,
}

fn invalid_access() -> Error {
    Error::new("it uses a pointer that is null, dangling or out of bounds")
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a dyn Program) -> Self {
        Self {
            program,
            objects: Vec::new(),
            named: FxHashMap::default(),
            free: Vec::new(),
            used: 0,
        }
    }

    pub fn allocate(&mut self, size: u64, align: u32) -> Scalar {
        let index = self.free.pop().unwrap_or_else(|| {
            self.objects.push(Object::default());
            self.objects.len() - 1
        });
        let object = &mut self.objects[index];
        (object.state, object.size, object.align) = (State::Owned, size as usize, align);
        Scalar::address(index, 0)
    }

    pub fn free(&mut self, address: Scalar) {
        let Some((index, _)) = address.split() else { return };
        self.used -= std::mem::take(&mut self.objects[index]).bytes.len();
        self.free.push(index);
    }

    pub fn address_of(&mut self, target: Target) -> Scalar {
        let index = *self.named.entry(target).or_insert_with(|| {
            self.objects.push(Object { state: State::Named(target), ..Object::default() });
            self.objects.len() - 1
        });
        Scalar::address(index, 0)
    }

    pub fn function_at(&self, address: Scalar) -> Result<Symbol, Error> {
        let state = address.split().and_then(|(index, _)| Some(self.objects.get(index)?.state));
        match state {
            Some(State::Named(Target::Function(symbol))) => Ok(symbol),
            _ => Err(Error::new("it calls a pointer to something that is no function")),
        }
    }

    fn load_data(&mut self, index: usize, symbol: Symbol) -> Result<(), Error> {
        let data = self.program.data(symbol)?;
        if data.kind != DataKind::ReadOnly {
            return Err(Error::new("it reads a static that can change"));
        }
        let (size, align, bytes) = (data.size as usize, data.align, data.bytes.clone());
        self.used += bytes.len();
        self.objects[index] =
            Object { state: State::Owned, size, align, bytes, addresses: BTreeSet::new() };
        for relocation in &data.relocations {
            let address = self.address_of(relocation.target).offset(relocation.addend);
            self.store(Scalar::address(index, relocation.offset as i64), Type::Ptr, address)?;
        }
        self.objects[index].state = State::Loaded(symbol);
        Ok(())
    }

    /// The object and the offset of `length` bytes that may be read.
    fn locate(&mut self, address: Scalar, length: usize) -> Result<(usize, usize), Error> {
        let (index, offset) = address.split().ok_or_else(invalid_access)?;
        if let State::Named(Target::Data(symbol)) =
            self.objects.get(index).ok_or_else(invalid_access)?.state
        {
            self.load_data(index, symbol)?;
        }
        let fits = offset.checked_add(length).is_some_and(|end| end <= self.objects[index].size);
        if fits { Ok((index, offset)) } else { Err(invalid_access()) }
    }

    /// Clears the marks on `length` bytes, and makes room for the first `stored` of them.
    fn prepare_write(
        &mut self,
        address: Scalar,
        length: usize,
        stored: usize,
    ) -> Result<(&mut Object, usize), Error> {
        let (index, offset) = self.locate(address, length)?;
        let object = &mut self.objects[index];
        if object.state != State::Owned {
            return Err(Error::new("it changes a static or a constant"));
        }
        if stored > 0 && offset + stored > object.bytes.len() {
            self.used += offset + stored - object.bytes.len();
            if self.used > MAX_BYTES {
                return Err(Error::new(format!(
                    "it needs more than {} MiB of memory",
                    MAX_BYTES >> 20
                )));
            }
            object.bytes.resize(offset + stored, 0);
        }
        object.unmark(offset, length);
        Ok((object, offset))
    }

    pub fn load(&mut self, address: Scalar, ty: Type) -> Result<Scalar, Error> {
        let (length, mut bytes) = (ty.bytes() as usize, [0; 16]);
        let (index, offset) = self.locate(address, length)?;
        let object = &self.objects[index];
        object.read(offset, &mut bytes[..length]);
        let is_address = length == WORD && object.addresses.contains(&offset);
        Ok(Scalar { bits: u128::from_le_bytes(bytes), is_address })
    }

    pub fn store(&mut self, address: Scalar, ty: Type, value: Scalar) -> Result<(), Error> {
        let length = ty.bytes() as usize;
        if value.bits == 0 {
            return self.fill(address, 0, length);
        }
        let (object, offset) = self.prepare_write(address, length, length)?;
        object.bytes[offset..offset + length].copy_from_slice(&value.bits.to_le_bytes()[..length]);
        if value.is_address && length >= WORD {
            object.addresses.insert(offset);
        }
        Ok(())
    }

    pub fn fill(&mut self, address: Scalar, byte: u8, length: usize) -> Result<(), Error> {
        if length > 0 {
            let (object, offset) =
                self.prepare_write(address, length, if byte == 0 { 0 } else { length })?;
            let end = object.bytes.len().min(offset + length);
            object.bytes[offset.min(end)..end].fill(byte);
        }
        Ok(())
    }

    pub fn copy(&mut self, to: Scalar, from: Scalar, length: usize) -> Result<(), Error> {
        if length == 0 {
            return Ok(());
        }
        let (index, start) = self.locate(from, length)?;
        let source = &self.objects[index];
        let end = source.bytes.len().min(start + length);
        let bytes = source.bytes[start.min(end)..end].to_vec();
        let marks: Vec<usize> = source.addresses.range(start..start + length).copied().collect();
        self.fill(to, 0, length)?;
        let (target, offset) = self.prepare_write(to, length, bytes.len())?;
        if !bytes.is_empty() {
            target.bytes[offset..offset + bytes.len()].copy_from_slice(&bytes);
        }
        let whole = marks.into_iter().filter(|mark| mark + WORD <= start + length);
        target.addresses.extend(whole.map(|mark| mark - start + offset));
        Ok(())
    }

    /// C's `memcmp`.
    pub fn compare(&mut self, left: Scalar, right: Scalar, length: usize) -> Result<i32, Error> {
        for offset in 0..length as i64 {
            let left = self.load(left.offset(offset), Type::I8)?.bits as i32;
            let right = self.load(right.offset(offset), Type::I8)?.bits as i32;
            if left != right {
                return Ok(left - right);
            }
        }
        Ok(0)
    }

    /// Turns the object at `root`, and all that it points into, into data modelled on `template`.
    pub fn export(mut self, root: Scalar, template: &Data) -> Result<Vec<Data>, Error> {
        let (root, _) = root.split().ok_or_else(invalid_access)?;
        let mut names = FxHashMap::from_iter([(root, template.symbol)]);
        let (mut order, mut exported) = (vec![root], Vec::new());
        while let Some(&index) = order.get(exported.len()) {
            let mut relocations = Vec::new();
            for offset in self.objects[index].addresses.clone() {
                let place = Scalar::address(index, offset as i64);
                let (pointee, addend) =
                    self.load(place, Type::Ptr)?.split().ok_or_else(invalid_access)?;
                self.fill(place, 0, WORD)?;
                let target = match self.objects.get(pointee).map(|object| object.state) {
                    Some(State::Named(target)) => target,
                    Some(State::Loaded(symbol)) => Target::Data(symbol),
                    Some(State::Owned) => {
                        Target::Data(*names.entry(pointee).or_insert_with(|| {
                            order.push(pointee);
                            Symbol::new(&format!("{}_{}", template.symbol, order.len() - 1))
                        }))
                    }
                    // Padding and the bytes of another variant may hold an address that has died.
                    Some(State::Freed) | None => continue,
                };
                relocations.push(Relocation {
                    offset: offset as u64,
                    target,
                    addend: addend as i64,
                });
            }
            let object = &mut self.objects[index];
            let mut bytes = std::mem::take(&mut object.bytes);
            bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            let (symbol, size, align) = (names[&index], object.size.max(1) as u64, object.align);
            exported.push(Data { symbol, size, align, bytes, relocations, ..*template });
        }
        Ok(exported)
    }
}
