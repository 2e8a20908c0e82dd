//! One token may be a row of several relations, as in `s UNION ALL s`. Where they meet, it has to be copied.

use super::builder::Builder;
use super::relation::{EventTime, Relation};
use crate::ir::{Mask, NodeId, NodeKind, Split, TokenClasses};

/// The branches such that no token is in two, and all of them as one relation with no columns.
pub fn make_disjoint(builder: &mut Builder, branches: Vec<Relation>) -> (Vec<Relation>, Relation) {
    make_disjoint_after(builder, branches, None)
}

/// The same, but the copies are made only beyond the node `after`.
pub fn make_disjoint_after(
    builder: &mut Builder,
    mut branches: Vec<Relation>,
    after: Option<NodeId>,
) -> (Vec<Relation>, Relation) {
    let meets_another = |i: usize| {
        let others = branches.iter().enumerate().filter(|(j, _)| *j != i);
        others.into_iter().any(|(_, other)| !other.classes.is_disjoint(&branches[i].classes))
    };
    let meeting: Vec<usize> = (0..branches.len()).filter(|&i| meets_another(i)).collect();
    if !meeting.is_empty() {
        // A copy loses every other tag, so each branch needs one that nothing else reads. Tags made in turn get
        // rising bits, and so the copies come in the order of the branches.
        let own_tags: Vec<_> = meeting.iter().map(|&i| builder.private_tag(&branches[i])).collect();
        let carries = meeting.iter().flat_map(|&i| &branches[i].columns).filter_map(|c| c.value()).collect();
        let split = builder.add(NodeKind::Split(Split { apart: own_tags.iter().copied().collect(), carries, after }));
        for (i, tag) in meeting.into_iter().zip(own_tags) {
            branches[i].rows = Mask::from([builder.graph.tag_after(tag, split)]);
            branches[i].scope = branches[i].rows.clone();
        }
    }
    let classes: TokenClasses = branches.iter().flat_map(|branch| branch.classes.clone()).collect();
    let is_timed = |first: &EventTime| branches.iter().all(|b| b.clock.is_some_and(|clock| clock.lag == first.lag));
    let clock = branches[0].clock.filter(is_timed);
    let rows = branches.iter().flat_map(|branch| branch.rows.clone()).collect();
    let scope = branches.iter().flat_map(|branch| branch.scope.clone()).collect();
    (branches, Relation { rows, scope, classes, columns: vec![], clock })
}
