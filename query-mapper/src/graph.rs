//! The word dataflow: what must happen to tokens, but not yet where.

use std::collections::BTreeSet;
use std::ops::Index;

use weir_sql::Span;

use crate::work::Work;

macro_rules! ids {
    ($($id:ident indexes $list:ident of $item:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(usize);

        impl Index<$id> for Graph {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    )*};
}

ids! {
    NodeId indexes nodes of Node;
    ValueId indexes values of Value;
    TagId indexes tags of Tag;
}

/// The tokens that have any of these tags.
pub type Mask = BTreeSet<TagId>;

/// The tokens that one stream or block makes, and all copies of them. Values share a slot freely unless they have a
/// family in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Family(usize);

pub type Families = BTreeSet<Family>;

/// A node comes after all that it depends on.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    values: Vec<Value>,
    tags: Vec<Tag>,
    families: usize,
    timed: Families,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub work: Work,
    pub origin: Origin,
}

/// A place in one of the plans that have been mapped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub plan: usize,
    pub span: Span,
}

/// A word that tokens carry from its producer to its last user.
#[derive(Clone, Debug)]
pub struct Value {
    /// `None` if it comes over the link.
    pub producer: Option<NodeId>,
    pub families: Families,
    pub home: Home,
    pub may_fault: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Wherever the scheduler finds room.
    Anywhere,
    /// The link or a block puts it there.
    Slot(usize),
    /// Slot 0, which nothing else may take.
    Time,
}

impl Home {
    pub fn slot(self) -> Option<usize> {
        match self {
            Home::Anywhere => None,
            Home::Slot(slot) => Some(slot),
            Home::Time => Some(0),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tag {
    /// `None` if the input controller gives it.
    pub producer: Option<NodeId>,
    /// The tag whose bit this one uses: itself, unless it stands for another once that has passed `producer`.
    pub bit: TagId,
}

impl Graph {
    /// The id that the next [`add`](Self::add) will return, for the values and tags that the node makes.
    pub fn next_node(&self) -> NodeId {
        NodeId(self.nodes.len())
    }

    pub fn add(&mut self, work: Work, origin: Origin) -> NodeId {
        self.nodes.push(Node { work, origin });
        NodeId(self.nodes.len() - 1)
    }

    pub fn value(&mut self, value: Value) -> ValueId {
        if value.home == Home::Time {
            self.timed.extend(&value.families);
        }
        self.values.push(value);
        ValueId(self.values.len() - 1)
    }

    /// Notes that a block copies the value, in its slot, into the tokens of further families.
    pub fn carry_into(&mut self, value: ValueId, families: &Families) {
        self.values[value.0].families.extend(families);
    }

    pub fn tag(&mut self, producer: Option<NodeId>) -> TagId {
        let bit = TagId(self.tags.len());
        self.tags.push(Tag { producer, bit });
        bit
    }

    /// The same tag, for users that must come after `node`.
    pub fn tag_after(&mut self, tag: TagId, node: NodeId) -> TagId {
        self.tags.push(Tag { producer: Some(node), bit: self[tag].bit });
        TagId(self.tags.len() - 1)
    }

    pub fn family(&mut self) -> Families {
        self.families += 1;
        Families::from([Family(self.families)])
    }

    pub fn predecessors(&self, node: NodeId) -> BTreeSet<NodeId> {
        let needs = self[node].work.needs();
        let of_values = needs.values.iter().filter_map(|&value| self[value].producer);
        let of_tags = needs.tags.iter().chain(&needs.clocks).filter_map(|&tag| self[tag].producer);
        of_values.chain(of_tags).chain(needs.nodes.iter().copied()).collect()
    }

    /// The roots and all that they depend on.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<NodeId> = roots.into_iter().collect();
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.predecessors(node));
            }
        }
        reached
    }

    /// Whether slot 0 is the time on any of these.
    pub fn keeps_time(&self, families: &Families) -> bool {
        !self.timed.is_disjoint(families)
    }

    /// Whether one token may have to carry both.
    pub fn interfere(&self, a: ValueId, b: ValueId) -> bool {
        !self[a].families.is_disjoint(&self[b].families)
    }
}
