//! The contents of all memories, in one block that the interpreter and the generated code share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use memmap2::{MmapMut, MmapOptions};
use weir_rtl::OutOfMemory;
use weir_rtl::netlist::{Netlist, Op};

const CACHE_LINE: usize = 64;
/// What a run has yet to take for its threads and generated code. A refusal that left it out would ask for too little.
const LATER_BYTES: usize = 128 << 20;

/// Where the words of one memory lie in a block of bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Array {
    /// Where the record at address 0 starts, and how far into it the word lies.
    pub record: usize,
    pub offset: usize,
    pub word_bytes: usize,
    /// The bytes from one address to the next: a power of two.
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

pub(crate) struct Memories {
    /// Mapped with nothing reserved, so that only the pages that are written take memory.
    pub bytes: MmapMut,
    pub arrays: Vec<Array>,
    /// For each memory, the bits that may be set in any of its words.
    pub used_bits: Vec<u64>,
}

impl Memories {
    /// Fails unless the host can also spare `headroom` bytes, which are left for others.
    pub fn new(netlist: &Netlist, headroom: usize) -> Result<Self, OutOfMemory> {
        let (mut arrays, mut offset) =
            (vec![Array { record: 0, offset: 0, word_bytes: 1, stride: 1 }; netlist.memories.len()], 0);
        for group in read_together(netlist) {
            let word_bytes = |index: usize| Array::word_bytes(netlist.width(netlist.memories[index].data));
            let stride = group.iter().map(|&index| word_bytes(index)).sum::<usize>().next_power_of_two();
            let mut within = 0;
            for &index in &group {
                arrays[index] = Array { record: offset, offset: within, word_bytes: word_bytes(index), stride };
                within += word_bytes(index);
            }
            // An odd number of lines spreads the records of one row over the sets of the processor's cache.
            offset += ((netlist.memories[group[0]].depth * stride).div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
        }
        let bytes = MmapOptions::new().len(offset).no_reserve_swap().map_anon().ok();
        let bytes = bytes.filter(|_| OutOfMemory::check(headroom).is_ok());
        let bytes = bytes.ok_or(OutOfMemory { bytes: offset + headroom + LATER_BYTES })?;
        let mut memories = Self { bytes, used_bits: vec![0; arrays.len()], arrays };
        for (index, memory) in netlist.memories.iter().enumerate() {
            (0..).zip(&memory.initial).for_each(|(address, &value)| memories.write(index, address, value));
        }
        Ok(memories)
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

/// The memories in groups that are read at one address, as the fields of a token or the ways of a bucket are. The words
/// at an address form a record, so that a read needs one pointer and meets few lines of the processor's cache.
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
    // The widest first, which aligns every word. The ways of one field have one source, and so lie side by side.
    let order = |&index: &usize| {
        let data = netlist.memories[index].data;
        (Reverse(Array::word_bytes(netlist.width(data))), data)
    };
    groups.values_mut().for_each(|group| group.sort_by_key(order));
    groups.into_values().collect()
}
