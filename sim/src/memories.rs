//! The contents of all memories, in one block that the interpreter and the generated code share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use memmap2::{MmapMut, MmapOptions};
use rustc_hash::FxHashSet;
use weir_rtl::OutOfMemory;
use weir_rtl::netlist::{Netlist, Op};

const CACHE_LINE: usize = 64;
/// What a run has yet to take for its threads and generated code. A refusal that left it out would ask for too little.
const LATER_BYTES: usize = 128 << 20;
/// A larger group is not packed, since the move would touch all its pages.
const MAX_PACKED_BYTES: usize = 1 << 19;

/// Where the words of one memory lie in a block of bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Array {
    /// Where the record at address 0 starts, and how far into it the word lies.
    pub record: usize,
    pub offset: usize,
    pub word_bytes: usize,
    /// The bytes from one address to the next.
    pub stride: usize,
}

impl Array {
    /// The size of the smallest machine word that holds `width` bits.
    pub fn word_bytes(width: u32) -> usize {
        width.div_ceil(8).next_power_of_two() as usize
    }

    pub fn read(self, bytes: &[u8], address: u64) -> u64 {
        let mut word = [0; 8];
        word[..self.word_bytes].copy_from_slice(&bytes[self.start(address)..][..self.word_bytes]);
        u64::from_le_bytes(word)
    }

    pub fn write(self, bytes: &mut [u8], address: u64, value: u64) {
        bytes[self.start(address)..][..self.word_bytes].copy_from_slice(&value.to_le_bytes()[..self.word_bytes]);
    }

    fn start(self, address: u64) -> usize {
        self.record + self.offset + address as usize * self.stride
    }
}

/// Memories that share a block of `depth` times `stride` bytes.
struct Group {
    members: Vec<usize>,
    start: usize,
    depth: usize,
    stride: usize,
}

pub(crate) struct Memories {
    /// Mapped with nothing reserved, so that only the pages that are written take memory.
    pub bytes: MmapMut,
    pub arrays: Vec<Array>,
    /// For each memory, the bits that may be set in any of its words.
    pub used_bits: Vec<u64>,
    groups: Vec<Group>,
}

impl Memories {
    /// Fails unless the host can also spare `headroom` bytes, which are left for others.
    pub fn new(netlist: &Netlist, headroom: usize) -> Result<Self, OutOfMemory> {
        let sizes = netlist.memories.iter().map(|memory| Array::word_bytes(netlist.width(memory.data)));
        let mut arrays = Vec::from_iter(sizes.map(|word_bytes| Array { record: 0, offset: 0, word_bytes, stride: 0 }));
        let (mut groups, mut offset) = (Vec::new(), 0);
        for members in read_together(netlist) {
            let (depth, stride) = (netlist.memories[members[0]].depth, bytes(&arrays, &members).next_power_of_two());
            lay_out(&mut arrays, &members, offset, stride);
            groups.push(Group { members, start: offset, depth, stride });
            // An odd number of lines spreads the records of one row over the sets of the processor's cache.
            offset += ((depth * stride).div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
        }
        let bytes = MmapOptions::new().len(offset).no_reserve_swap().map_anon().ok();
        let bytes = bytes.filter(|_| OutOfMemory::check(headroom).is_ok());
        let bytes = bytes.ok_or(OutOfMemory { bytes: offset + headroom + LATER_BYTES })?;
        let mut memories = Self { bytes, used_bits: vec![0; arrays.len()], arrays, groups };
        for (index, memory) in netlist.memories.iter().enumerate() {
            (0..).zip(&memory.initial).for_each(|(address, &value)| memories.write(index, address, value));
        }
        Ok(memories)
    }

    /// Gives the memories in use records of their own, without the others' words, so that they fill less of the processor's
    /// cache. All [addresses](Self::addresses) from before are then wrong.
    pub fn pack(&mut self, in_use: &FxHashSet<usize>) {
        for group in self.groups.iter().filter(|group| group.depth * group.stride <= MAX_PACKED_BYTES) {
            let (used, unused): (Vec<_>, Vec<_>) = group.members.iter().partition(|memory| in_use.contains(memory));
            let stride =
                bytes(&self.arrays, &used).next_multiple_of(8).min(group.stride - bytes(&self.arrays, &unused));
            let is_packed = |array: Array| (array.record, array.stride) == (group.start, stride);
            if used.iter().all(|&memory| is_packed(self.arrays[memory])) {
                continue;
            }
            let places = group.members.iter().filter(|&&memory| self.used_bits[memory] != 0);
            let places = places.flat_map(|&memory| (0..group.depth as u64).map(move |address| (memory, address)));
            let words = places.map(|(memory, address)| (memory, address, self.read(memory, address)));
            let words = Vec::from_iter(words.filter(|&(.., word)| word != 0));
            words.iter().for_each(|&(memory, address, _)| self.arrays[memory].write(&mut self.bytes, address, 0));
            lay_out(&mut self.arrays, &used, group.start, stride);
            lay_out(&mut self.arrays, &unused, group.start + group.depth * stride, group.stride - stride);
            words.iter().for_each(|&(memory, address, word)| self.arrays[memory].write(&mut self.bytes, address, word));
        }
    }

    /// The arrays, with each record's place counted from address 0 of the process, for generated code.
    pub fn addresses(&mut self) -> Vec<Array> {
        let start = self.bytes.as_mut_ptr().expose_provenance();
        self.arrays.iter().map(|&array| Array { record: start + array.record, ..array }).collect()
    }

    pub fn read(&self, memory: usize, address: u64) -> u64 {
        self.arrays[memory].read(&self.bytes, address)
    }

    /// The words of a memory up to the last that is not zero.
    pub fn contents(&self, memory: usize, depth: usize) -> Vec<u64> {
        // Reading a memory that was never written would only map its pages.
        let depth = if self.used_bits[memory] == 0 { 0 } else { depth as u64 };
        let end = (0..depth).rfind(|&address| self.read(memory, address) != 0).map_or(0, |last| last + 1);
        (0..end).map(|address| self.read(memory, address)).collect()
    }

    pub fn write(&mut self, memory: usize, address: u64, value: u64) {
        self.used_bits[memory] |= value;
        self.arrays[memory].write(&mut self.bytes, address, value);
    }
}

/// Those of one word from each of these memories.
fn bytes(arrays: &[Array], memories: &[usize]) -> usize {
    memories.iter().map(|&memory| arrays[memory].word_bytes).sum()
}

/// Puts the words of these memories side by side, in records from `record` on.
fn lay_out(arrays: &mut [Array], memories: &[usize], record: usize, stride: usize) {
    let mut offset = 0;
    for &memory in memories {
        arrays[memory] = Array { record, offset, stride, ..arrays[memory] };
        offset += arrays[memory].word_bytes;
    }
}

/// The memories in groups that are read at one address, as the fields of a token or the ways of a bucket are. The words
/// at an address form a record, so that a read needs one index and meets few lines of the processor's cache.
fn read_together(netlist: &Netlist) -> Vec<Vec<usize>> {
    let mut addresses = vec![None; netlist.memories.len()];
    for node in &netlist.nodes {
        if let Op::Read { memory, address } = node.op {
            addresses[memory as usize] = Some(address);
        }
    }
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, (memory, address)) in netlist.memories.iter().zip(addresses).enumerate() {
        groups.entry((address, memory.depth)).or_default().push(index);
    }
    // The widest first, so that few words are misaligned. The ways of one field have one source, and so lie side by side.
    let order = |&index: &usize| {
        let data = netlist.memories[index].data;
        (Reverse(Array::word_bytes(netlist.width(data))), data)
    };
    groups.values_mut().for_each(|group| group.sort_by_key(order));
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use weir_rtl::netlist::{Builder, Memory, MemoryStyle};

    use super::*;

    #[test]
    fn packing_keeps_every_word_and_leaves_out_those_not_in_use() {
        const DEPTH: usize = 16;
        let mut rng = fastrand::Rng::with_seed(0);
        // The first fills its records to the last byte.
        for widths in [&[64, 32, 16, 8, 1][..], &[64, 1, 64, 9, 64, 1, 20], &[1, 1, 1]] {
            let (mut nodes, mut netlist) = (Builder::new(), Netlist::default());
            let [write, address] = [1, 4].map(|width| nodes.add(Op::Register(0), width));
            for (memory, &width) in (0..).zip(widths) {
                let (data, style) = (nodes.add(Op::Read { memory, address }, width), MemoryStyle::Distributed);
                let initial = (0..DEPTH).map(|_| rng.u64(..) >> (64 - width)).collect();
                netlist.memories.push(Memory { depth: DEPTH, style, write, address, data, initial, kept: false });
            }
            netlist.nodes = nodes.finish();
            let mut memories = Memories::new(&netlist, 0).unwrap();
            for _ in 0..200 {
                let in_use = Vec::from_iter((0..widths.len()).filter(|_| rng.bool()));
                memories.pack(&in_use.iter().copied().collect());
                for (index, memory) in netlist.memories.iter().enumerate() {
                    assert!((0..).zip(&memory.initial).all(|(address, &word)| memories.read(index, address) == word));
                }
                let most = bytes(&memories.arrays, &in_use).next_multiple_of(8);
                assert!(in_use.iter().all(|&memory| memories.arrays[memory].stride <= most));
            }
        }
    }
}
