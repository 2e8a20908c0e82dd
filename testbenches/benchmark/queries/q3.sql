CREATE STREAM trades (t INT, symbol CHAR(4), price INT, volume INT, WATERMARK FOR t AS t);
SELECT COUNT(*) AS number FROM trades [SIZE 600 ADVANCE 60 TIME] WHERE symbol = 'ACME';
