//! Decodes what a [`Packer`](super::Packer) wrote. The bytes are trusted.

use unavez_engine::{Answer, Opaque, View};

use super::pack::tag;
use super::{Builtin, Float, Heap, Id, Kind, Name, Order, Res, Value, mark, marked};

pub struct Unpacker<'v> {
    bytes: &'v [u8],
    opaques: &'v [Opaque],
    seen: Vec<Value>,
}

impl<'v> Unpacker<'v> {
    pub fn new(view: View<'v>) -> Self {
        Self { bytes: view.bytes, opaques: view.opaques, seen: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    fn byte(&mut self) -> u8 {
        let byte = self.bytes[0];
        self.bytes = &self.bytes[1..];
        byte
    }

    #[inline]
    fn varint(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.byte();
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    #[inline]
    pub fn number(&mut self) -> usize {
        self.varint() as usize
    }

    fn text(&mut self, len: usize) -> &'v str {
        let (text, rest) = self.bytes.split_at(len);
        self.bytes = rest;
        str::from_utf8(text).expect("a packed string is UTF-8")
    }

    /// The commonest values take no call.
    #[inline(always)]
    pub fn value(&mut self, heap: &mut Heap) -> Res<Value> {
        match self.byte() {
            tag::WORD if heap.renaming.is_none() => Ok(Value::Str(heap.word(self.number()))),
            tag @ tag::OBJECT..tag::SHARED => {
                let len = self.number();
                self.object(heap, tag, len)
            }
            tag => self.other(heap, tag),
        }
    }

    fn other(&mut self, heap: &mut Heap, tag: u8) -> Res<Value> {
        let tag = match tag {
            tag::UNBOUND => return Ok(Value::Unbound),
            tag::NONE => return Ok(Value::None),
            tag::FALSE => return Ok(Value::Bool(false)),
            tag::TRUE => return Ok(Value::Bool(true)),
            tag::FORGOTTEN => {
                let dict = self.value(heap)?;
                return heap.set_order(dict.id(), Order::Forgotten).map(|()| dict);
            }
            tag => tag,
        };
        let wide = self.varint();
        let (small, index) = (wide as u32, wide as usize);
        Ok(match tag {
            tag::INT => Value::Int((wide >> 1) as i64 ^ -((wide & 1) as i64)),
            tag::FLOAT => Value::Float(Float(wide.swap_bytes())),
            tag::STR => string(heap, self.text(index))?,
            tag::WORD => {
                let text = heap.whole_str(heap.word(index)).to_owned();
                string(heap, &text)?
            }
            tag::MARKED_STR => {
                let text = self.text(index);
                let rename =
                    |c| marked(c).map_or(Ok(c), |at| heap.opaque(self.opaques[at as usize]).map(mark));
                let renamed: String = text.chars().map(rename).collect::<Res<_>>()?;
                string(heap, &renamed)?
            }
            tag::OPAQUE => Value::Opaque(heap.opaque(self.opaques[index])?),
            tag::ANSWER => Value::Answer(Answer::ALL[index]),
            tag::REQUEST => Value::Request(
                heap.ids().zip(heap.renaming).map_or(small, |(ids, to)| ids.rename_request(small, to)),
            ),
            tag::SERVICE => Value::Service(small),
            tag::CLASS => Value::Class(small),
            tag::BUILTIN => Value::Builtin(Builtin::ALL[index]),
            tag::NAME => Value::Name(Name(small)),
            tag::GUARD => Value::Guard(small),
            tag::AGAIN => self.seen[index],
            tag::SHARED.. => Value::Obj(Kind::ALL[usize::from(tag - tag::SHARED)], Id(small)),
            _ => self.object(heap, tag, index)?,
        })
    }

    fn object(&mut self, heap: &mut Heap, tag: u8, len: usize) -> Res<Value> {
        let kind = if tag == tag::INSERTED { Kind::Dict } else { Kind::ALL[usize::from(tag % tag::OBJECT)] };
        let (id, start) = heap.blank(kind, len)?;
        if kind.has_identity() {
            self.seen.push(Value::Obj(kind, id));
        }
        for cell in start..start + len {
            let item = self.value(heap)?;
            heap.fill(cell, item);
        }
        if tag == tag::INSERTED {
            heap.sort_in_order(id)?;
        } else if tag >= tag::UNSORTED || heap.renaming.is_some() && kind.is_table() {
            let row = heap.table_row(kind, heap.items(id))?;
            heap.items_mut(id)?.copy_from_slice(&row);
        }
        Ok(Value::Obj(kind, id))
    }
}

#[inline]
fn string(heap: &mut Heap, text: &str) -> Res<Value> {
    match heap.renaming.and_then(|to| Some(heap.ids()?.rename(text, to))) {
        Some(renamed) => heap.stored_string(&renamed),
        None => heap.stored_string(text),
    }
}
