-- The trend query of NEC's event processor: a large trade, a run of prices above the run's volume-weighted price,
-- and then a trade well below the first in size. The conditions are C functions that share a state.
CREATE STREAM ticks (seq BIGINT, stock INT, price INT, volume INT) WITH ('path' = 'data/ticks.csv');
INCLUDE 'trend.c';

SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY stock
  MEASURES OPENING.seq AS opened, COUNT(STEADY.seq) AS steady, FADING.mean_price AS mean_price
  PATTERN (OPENING STEADY+ FADING)
  DEFINE OPENING AS opens(), STEADY AS holds_up(), FADING AS fades()
);
