//! What the cache learns of an entry only later: its registers, and its place in the pool.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::list_cache::{CacheUse, SLOTS};
use super::pool::Pointer;
use super::register::{Register, registers};

module! {
    /// Keeps the registers and the address of each entry of the [`ListCache`](super::list_cache::ListCache). A step may
    /// be selected two cycles after its parent, so the registers are forwarded from the two stages that follow their update.
    ///
    /// A successor a cycle. Costs block RAM and a multiplexer as wide as the registers.
    pub struct RegisterCache(engine: &Engine) {
        /// Those of the selection that is being made, and of the ones in the stages of these names. None `writes` unless
        /// it is valid.
        pub selecting: CacheUse<In>,
        pub selected: CacheUse<In>,
        pub updated: CacheUse<In>,
        pub checked: CacheUse<In>,
        /// The registers in those stages.
        pub selected_registers: Vec<Register<In>> = registers(engine),
        pub updated_registers: Vec<Register<In>> = registers(engine),
        pub checked_registers: Vec<Register<In>> = registers(engine),
        /// Those of the selected one's parent.
        pub parent: Vec<Register<Out>> = registers(engine),
        /// Where the pool puts the checked successor, and where it has put that one's parent.
        pub place: Pointer<In> = Pointer::new(engine),
        pub parent_place: Pointer<Out> = Pointer::new(engine),

        files: Memory<Vec<Register<In>>, Vec<Register<Out>>> = Memory::block(SLOTS, registers(engine), registers(engine)),
        places: Memory<Pointer<In>, Pointer<Out>> = Memory::distributed(SLOTS, Pointer::new(engine), Pointer::new(engine)),
        found: Pointer<Reg> = Pointer::new(engine),
    }
}

impl Logic for RegisterCache {
    #[hdl_gen]
    fn update(&mut self) {
        self.files.read.next = self.selecting.reads.val();
        self.files.read_address.next = self.selecting.source.val();
        self.files.write.next = self.updated.writes.val();
        self.files.write_address.next = self.updated.target.val();
        Signals::link(self.updated_registers.val(), &mut self.files.write_data);
        if !self.selected.reads.val() {
            Signals::link(self.selected_registers.val(), &mut self.parent);
        } else if self.updated.writes.val() & (self.updated.target.val() == self.selected.source.val()) {
            Signals::link(self.updated_registers.val(), &mut self.parent);
        } else if self.checked.writes.val() & (self.checked.target.val() == self.selected.source.val()) {
            Signals::link(self.checked_registers.val(), &mut self.parent);
        } else {
            Signals::link(self.files.read_data.val(), &mut self.parent);
        }

        self.places.write.next = self.checked.writes.val();
        self.places.write_address.next = self.checked.target.val();
        Signals::link(self.place.val(), &mut self.places.write_data);
        self.places.read_address.next = self.updated.source.val();
        if self.updated.reads.val() {
            Signals::link(self.places.read_data.val(), &mut self.found);
        }
        Signals::link(self.found.val(), &mut self.parent_place);
    }
}
