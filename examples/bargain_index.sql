-- SPADE's bargain index: offers below the volume-weighted price of a share's latest 15 trades, by how far and how large.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

CREATE STREAM quotes (
  ts TIMESTAMP(3), symbol VARCHAR, ask DECIMAL(10,2), ask_size BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/quotes.csv');

CREATE VIEW paid AS
SELECT ts, symbol, SUM(price * volume) / SUM(volume) AS vwap
FROM trades [PARTITION BY symbol ROWS 15 PRECEDING];

SELECT offer.ts, offer.symbol, offer.ask, paid.vwap, ROUND(offer.ask_size * EXP(paid.vwap - offer.ask), 2) AS bargain
FROM quotes offer ASOF JOIN paid ON offer.symbol = paid.symbol AND offer.ts >= paid.ts
WHERE paid.vwap > offer.ask;
