//! Wall-clock times as instants.

use weir_sql::Zone;

/// The `'time-zone'` of one column.
pub(super) struct ColumnZone {
    zone: Zone,
    /// The column's latest instant, in seconds.
    latest: Option<i64>,
}

impl ColumnZone {
    pub fn new(zone: Zone) -> Self {
        Self { zone, latest: None }
    }

    /// The seconds east of UTC. A time that comes twice is the instant nearer to the column's latest, or else the first.
    pub fn offset_at(&mut self, wall_clock: i64) -> Option<i64> {
        let distance = |offset: &i64| self.latest.map(|latest| latest.abs_diff(wall_clock.saturating_sub(*offset)));
        let offset = self.zone.offsets_at(wall_clock)?.into_iter().min_by_key(distance)?;
        self.latest = Some(wall_clock.saturating_sub(offset));
        Some(offset)
    }
}
