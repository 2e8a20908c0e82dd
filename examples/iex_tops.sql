-- IEX TOPS over IEX-TP: the quotes whose spread is four cents or more.
CREATE STREAM quotes (
  ts TIMESTAMP(9), symbol CHAR(8), bid_size BIGINT, bid DECIMAL(18,4), ask DECIMAL(18,4), ask_size BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/iex_tops.pcapng', 'format' = 'binary', 'framing' = 'iex-tp', 'byte-order' = 'little',
        'message' = 'Q', 'layout' = 'ts 2:8s, symbol 10:8, bid_size 18:4, bid 22:8s, ask 30:8s, ask_size 38:4');

SELECT ts, symbol, bid, ask FROM quotes WHERE ask - bid >= 0.04;
