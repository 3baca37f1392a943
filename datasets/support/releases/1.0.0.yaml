# Written by `goldengit bump`; a published record never changes.
# An item's row: fingerprint, status, review date, open or held out, risk, hash of its other fields, slice.
format: 1
version: 1.0.0
date: '2027-01-04'
by: rk
why: The first version of the worked example
digest: 2192cb2afd7ef84312481cf0b25cf68517414a10f9a8b72ab6d61136dc395765
settings: 6974f73717536825
files:
  files/invoice.pdf: cc7b0a653cd9804a623cdba7f968d165
added:
  act-0001: 877290875e73ad68-ab1d51bb56f15dd6 active 2026-09-09 open high 74b79972 orders
  act-0002: 106fd02bfa36464a-b2b7763b95409a73 active 2026-09-09 open high d7762791 orders
  act-0003: 80a506d82b853106-5676fc6a0a6f66ce active 2026-09-09 open low a8320027 orders
  act-0004: ed4ec8b66d6f29d8-d425a8bfc9f2b895 active 2026-09-09 open medium f76d8c8b orders
  act-0005: a1cc6c93e3375bd9-9aecc74be41a63ea active 2026-09-09 open high 816edeea orders
  act-0201: 244add5c6ddd0b66-f74063512145a3c0 active 2026-09-09 held-out high 28ddbf82 orders
  ans-0101: 2d7e1ae2b2d82a06-562376d78b25a532 active 2026-09-09 open high c27a8feb refunds
  ans-0102: 3a2bb29dd5d35d78-0a080a28ee21b1e4 active 2026-09-09 open medium ec6136df refunds
  ans-0103: 91ac0bed2b2af260-665a245897d49219 active 2026-09-09 open high c935a211 refunds
  ans-0104: 8bbd6a38c46151e1-b9d601c9f508fbbe active 2026-09-09 open low 889ca84b refunds
  ans-0105: 2537ed30aaa4e22e-9eda942633c7933a active 2026-09-09 open low 4776bf90 billing
  ans-0106: 48a2e79f443ce777-1d23edbcffeba438 active 2026-09-09 open medium df0427fc billing
  ans-0107: ffec7e8501dcab01-1dbec007a27d4cb3 active 2026-09-09 open low 42da2e92 account
  ans-0108: 16bc20d587161773-a9f5ffa2ef29645c active 2026-09-09 open medium 6950bfd4 billing
  ans-0109: 6875f034914c1b77-7655a311a6fe662c active 2026-09-09 open medium 9752732e billing
  ans-0110: 8845e1a1dbefad8c-67690e77c9ad6082 active 2026-09-09 open medium 84498121 account
  ans-0111: b9f066800d6a1bc9-28432f3f3a632c08 active 2026-09-09 open high 3f1af4a3 account
  ans-0112: f13227f75cac092b-23244ea6ddd1e8aa active 2026-09-09 open high 8039a3dd safety
  ans-0113: 74b813c367e4ff2e-23244ea6ddd1e8aa active 2026-09-09 open high 04a685bd safety
  ans-0114: c70af159d8ead2d5-1b161ddf9efcc7aa active 2026-09-09 open low fce16ed9 account
  ans-0115: d1565d681b619bfa-f92dd0f4ed9bbb66 active 2026-09-09 open low b0d3ac10 billing
  ans-0116: 8f272b4584a6c0e6-23244ea6ddd1e8aa active 2026-09-09 open high 39ea8f6a safety
  ans-0142: e4d9715d5a6be10c-f853913a82572a2f active 2026-09-09 open high 9eb14090 refunds
  ans-0143: b3d1a8909a9809fa-8051d22cc31a5060 active 2026-09-09 open medium b20eabbe refunds
  ans-0201: a5eb26588ed8c9d8-8051d22cc31a5060 active 2026-09-09 held-out high 6801bff1 refunds
  ans-0202: 6786ed311af8d06b-23244ea6ddd1e8aa active 2026-09-09 held-out high 99843f88 safety
  con-0001: 36bce1647e12a70c-9f3ea57a28a02872 active 2026-09-09 open medium fc4d64fa orders
  con-0002: 893fa820b9e16b74-191ce3abff2add27 active 2026-09-09 open low 7c34b873 billing
  ext-0001: b58a1559bcb63ce7-b149c5353c986f28 active 2026-09-09 open high c169cc56 invoices
  ext-0002: 382ac3db993e436c-1040c3861f034442 active 2026-09-09 open medium 222ed2bd invoices
  ext-0003: 897f798a0a90d29f-83b5917df1d48522 active 2026-09-09 open medium 5d3b7dbb invoices
  ext-0004: d5b9466ac2f6dc9b-603d47f814fc8f35 active 2026-09-09 open low 4381885e invoices
  rag-0001: b82a485d784c1c2e-5881bf4b88d34151 active 2026-09-09 open high 758fc29f account
  rag-0002: cf220ea14a479b75-dd971342a4ee9f49 active 2026-09-09 open medium 25668cf9 account
  rag-0003: 909e7f29ab208fde-344ec7a66d183922 active 2026-09-09 open low 7e8c5bb2 billing
  rag-0004: 4cc121c6ee52c034-0f9a702e11f5fad7 active 2026-09-09 open medium 95ee45ad billing
  rag-0005: 72712b718be5bb69-8fd8a09f0b60fc05 active 2026-09-09 open low ae3606c1 shipping
  rag-0006: ebdbdc5b81936253-55f96026cba43f93 active 2026-09-09 open medium 31c72842 shipping
  rag-0007: 410ef9593194caa0-4fe80e9861f03bac active 2026-09-09 open medium 247ce77f shipping
  rag-0008: 3729fc9cec556635-f8f118eaeb754134 active 2026-09-09 open medium 0bf49945 shipping
  rag-0201: 1f8244e6a823a78d-56cdb92994ca34d4 active 2026-09-09 held-out medium 788adc95 account
seal: ab855f244c1587b1
