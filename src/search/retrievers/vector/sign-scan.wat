;; Scores the sign bits of sixteen vectors at a time.
;;
;; A block holds sixteen vectors byte by byte: the first byte of each, then the second of each, and so on. For each
;; byte there are two tables of sixteen entries, one for each half of it, and `swizzle` looks a whole block up in one.
(module
  (memory (export "memory") 1)

  ;; Writes a 16-bit sum for each vector. No table entry is over 127, so two of them add up within a byte.
  (func (export "scan")
    (param $tables i32) (param $tablesEnd i32) (param $signs i32) (param $signsEnd i32) (param $scores i32)
    (local $table i32) (local $bytes v128) (local $found v128) (local $first v128) (local $second v128)
    (block $done
      (loop $eachBlock
        (br_if $done (i32.ge_u (local.get $signs) (local.get $signsEnd)))
        (local.set $table (local.get $tables))
        (local.set $first (v128.const i32x4 0 0 0 0))
        (local.set $second (v128.const i32x4 0 0 0 0))
        (loop $eachByte
          (local.set $bytes (v128.load (local.get $signs)))
          (local.set $found
            (i8x16.add
              (i8x16.swizzle
                (v128.load (local.get $table))
                (v128.and (local.get $bytes) (i8x16.splat (i32.const 15))))
              (i8x16.swizzle
                (v128.load offset=16 (local.get $table))
                (v128.and (i16x8.shr_u (local.get $bytes) (i32.const 4)) (i8x16.splat (i32.const 15))))))
          (local.set $first (i16x8.add (local.get $first) (i16x8.extend_low_i8x16_u (local.get $found))))
          (local.set $second (i16x8.add (local.get $second) (i16x8.extend_high_i8x16_u (local.get $found))))
          (local.set $signs (i32.add (local.get $signs) (i32.const 16)))
          (local.set $table (i32.add (local.get $table) (i32.const 32)))
          (br_if $eachByte (i32.lt_u (local.get $table) (local.get $tablesEnd))))
        (v128.store (local.get $scores) (local.get $first))
        (v128.store offset=16 (local.get $scores) (local.get $second))
        (local.set $scores (i32.add (local.get $scores) (i32.const 32)))
        (br $eachBlock)))))
