//! The pages of a sorter's memory.

use weir_bitstreams::memory::SORTER_PAGES;
use weir_rtl::prelude::*;

pub fn page<R: Role>() -> Word<R> {
    Word::new(address_bits(SORTER_PAGES))
}

bundle! {
    struct Link<R>() {
        /// Otherwise the list ends here.
        is_set: Flag<R>,
        page: Word<R> = page(),
    }
}

module! {
    /// Keeps pages in linked lists, one of which is that of the free pages. It takes an untouched page only when that list
    /// is empty, so a run touches little more memory than it has held at once.
    ///
    /// Each change must be followed by a cycle without one. Costs two links for each page, in block RAM.
    pub struct PagePool {
        /// Frees all pages.
        pub clear: Flag<In>,
        /// The page to give out next, which is given out.
        pub vacant: Word<Out> = page(),
        pub allocates: Flag<In>,
        /// With `allocates`: it follows `last` in its list.
        pub extends: Flag<In>,
        /// The whole list from `first` to `last` is free again.
        pub frees: Flag<In>,
        pub first: Word<In> = page(),
        pub last: Word<In> = page(),
        /// `successor` follows the page that `followed` was in the last cycle.
        pub followed: Word<In> = page(),
        pub successor: Word<Out> = page(),

        untouched: Word<Control> = page(),
        free: Link<Control>,
        /// For the free list, and for the reader.
        links: Vec<Memory<Link<In>, Link<Out>>> = many(2, |_| Memory::block(SORTER_PAGES, Link::new(), Link::new())),
    }
}

impl Logic for PagePool {
    #[hdl_gen]
    fn update(&mut self) {
        self.vacant.next = self.untouched.val();
        if self.free.is_set.val() {
            self.vacant.next = self.free.page.val();
        }
        for i in 0..2 {
            self.links[i].read.next = true;
            self.links[i].write.next = self.frees.val() | (self.allocates.val() & self.extends.val());
            self.links[i].write_address.next = self.last.val();
            self.links[i].write_data.is_set.next = !self.frees.val() | self.free.is_set.val();
            self.links[i].write_data.page.next = self.vacant.val();
        }
        self.links[0].read_address.next = self.free.page.val();
        self.links[1].read_address.next = self.followed.val();
        self.successor.next = self.links[1].read_data.page.val();

        if self.frees.val() {
            self.free.is_set.next = true;
            self.free.page.next = self.first.val();
        } else if self.allocates.val() & self.free.is_set.val() {
            Signals::link(self.links[0].read_data.val(), &mut self.free);
        } else if self.allocates.val() {
            self.untouched.next = self.untouched.val() + 1;
        }
        if self.clear.val() {
            self.untouched.next = 0.into();
            self.free.is_set.next = false;
        }
    }
}
