//! Time zones, by the IANA rules that are built in. So a query gives the same on every host.

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};

/// The start of the year 2101, in seconds since 1970. An engine holds a zone's changes up to then.
pub(crate) const HORIZON: i64 = 4_133_980_800;

#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

/// The seconds east of UTC, as they change with time.
#[derive(Clone, Debug)]
pub(crate) struct Offsets {
    pub first: i64,
    /// From which second on, and what.
    pub changes: Vec<(i64, i64)>,
    /// There are more after the [`HORIZON`].
    pub is_cut: bool,
}

impl Zone {
    /// By a name such as `America/New_York`, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown()).map(Zone)
    }

    pub(crate) fn names() -> Vec<String> {
        TimeZoneDatabase::bundled().available().map(|name| name.to_string()).collect()
    }

    /// The offset at a wall-clock time, given in seconds since 1970. It has two, the earlier instant's first, which differ if
    /// the clocks go back over it. `None` if they skip it.
    pub fn offsets_at(&self, wall_clock: i64) -> Option<[i64; 2]> {
        let time = DateTime::constant(1970, 1, 1, 0, 0, 0, 0).saturating_add(SignedDuration::from_secs(wall_clock));
        match self.0.to_ambiguous_timestamp(time).offset() {
            AmbiguousOffset::Unambiguous { offset } => Some([seconds(offset); 2]),
            AmbiguousOffset::Fold { before, after } => Some([before, after].map(seconds)),
            AmbiguousOffset::Gap { .. } => None,
        }
    }

    pub(crate) fn offsets(&self) -> Offsets {
        let first = seconds(self.0.to_offset(Timestamp::MIN));
        let mut offsets = Offsets { first, changes: Vec::new(), is_cut: false };
        for transition in self.0.following(Timestamp::MIN) {
            let (from, offset) = (transition.timestamp().as_second(), seconds(transition.offset()));
            if from >= HORIZON {
                offsets.is_cut = true;
                break;
            }
            if offset != offsets.last() {
                offsets.changes.push((from, offset));
            }
        }
        offsets
    }
}

impl Offsets {
    pub fn last(&self) -> i64 {
        self.changes.last().map_or(self.first, |&(_, offset)| offset)
    }

    pub fn values(&self) -> impl Iterator<Item = i64> {
        [self.first].into_iter().chain(self.changes.iter().map(|&(_, offset)| offset))
    }

    /// What to add to a wall-clock time for an instant after which all wall-clock times are at least that. It is the first such
    /// instant that lies a multiple of `step` away, unless the clocks skip the time.
    pub fn inverse(&self, step: i64) -> Self {
        let back = |offset: i64| -offset.div_euclid(step) * step;
        let change =
            |(&(from, after), before): (&(i64, i64), i64)| (from + after + i64::from(after < before), back(after));
        Offsets {
            first: back(self.first),
            changes: self.changes.iter().zip(self.values()).map(change).collect(),
            ..*self
        }
    }
}

fn seconds(offset: Offset) -> i64 {
    offset.seconds().into()
}
