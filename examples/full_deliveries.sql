-- A join of three ways on one key: a parcel comes out once it has been packed, loaded and delivered.
CREATE STREAM scans (minute INT, parcel INT, stage VARCHAR, WATERMARK FOR minute AS minute)
  WITH ('path' = 'data/scans.csv');
CREATE VIEW packed AS SELECT * FROM scans WHERE stage = 'pack';
CREATE VIEW loaded AS SELECT * FROM scans WHERE stage = 'load';
CREATE VIEW delivered AS SELECT * FROM scans WHERE stage = 'door';

SELECT p.parcel, l.minute - p.minute AS in_depot, d.minute - l.minute AS on_road
FROM packed p [ROWS 1000]
  JOIN loaded l [ROWS 1000] ON p.parcel = l.parcel
  JOIN delivered d [ROWS 1000] ON l.parcel = d.parcel;
