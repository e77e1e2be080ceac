#!/bin/bash
# Makes the sweep's input files in the current folder.
set -euo pipefail
export LC_ALL=C
programs=$(dirname "$0")/../optimize/programs

cp /usr/share/common-licenses/GPL-3 text
cp text text.same
sed 's/the/THE/;20,30d' text >text.edited
diff -u text text.edited >text.patch || true
tr -cs 'A-Za-z' '\n' <text | sort -u >sorted
sed -n '1~2p' sorted >sorted.half
seq 1 9973 5000000 >numbers
paste -d ' ' <(seq 1 200) <(seq 3 202) >pairs
head -c 65536 /dev/zero | openssl enc -aes-128-ctr -K "$(printf %032d 1)" -iv "$(printf %032d 2)" >random
gzip -nk text
zstd -qk text
zip -q archive.zip text random

cp "$programs/control_flow.c" sample.c
cp "$programs/exceptions.cpp" sample.cpp
gcc -O2 -g -fPIC -S sample.c
gcc -c sample.s
echo 'int puts(const char*); int main(void) { return puts("hello") < 0; }' >hello.c
gcc -O2 -g hello.c -o sample
mkdir -p tree/a/b
cp text sample.c tree/a
cp numbers tree/a/b/list

cat >script.sh <<'TEXT'
#!/bin/sh
fib() { if [ "$1" -lt 2 ]; then echo "$1"; else echo $(($(fib $(($1 - 1))) + $(fib $(($1 - 2))))); fi; }
fib 6
trap 'echo caught' USR1
kill -USR1 $$
while read -r first rest; do case $first in [A-Z]*) echo "${rest%% *} ${#rest}" ;; esac; done <text
TEXT
cat >script.pl <<'TEXT'
open my $in, '<', 'text' or die;
my %count;
while (<$in>) { $count{lc $1}++ while /(\w{4,})/g }
printf "%s %d\n", $_, $count{$_} for sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
eval { die { code => 7 } }; print $@->{code}, unpack("H*", pack("NdA3", 1, 2.5, "abc"));
TEXT
cat >script.py <<'TEXT'
import collections, ctypes, decimal, hashlib, json, re, threading, zlib
text = open("text").read()
print(json.dumps(collections.Counter(re.findall(r"\w+", text)).most_common(50)))
print(decimal.Decimal(2).sqrt(), 7**200, hashlib.sha3_256(zlib.compress(text.encode())).hexdigest())
print(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(lambda x: x * 3)(14))
threading.Thread(target=print, args=("thread",)).start()
TEXT
cat >script.lua <<'TEXT'
local words, sum = {}, 0
for word in io.open("text"):read("*a"):gmatch("%a+") do words[#words + 1] = word:lower() end
table.sort(words)
for i = 1, 200000 do sum = (sum * 31 + #words[i % #words + 1]) % 1000003 end
print(sum, pcall(error, "thrown"), coroutine.wrap(function() coroutine.yield(math.sqrt(2)) end)())
TEXT
cat >script.tcl <<'TEXT'
foreach word [regexp -all -inline {\w+} [read [open text]]] { dict incr count $word }
puts [lsort -stride 2 -index 1 -integer $count]
puts "[expr {7**99}] [catch {error x}]"
TEXT
cat >count.awk <<'TEXT'
{ for (i = 1; i <= NF; i++) if ($i ~ /^[a-z]+$/) n[length($i)]++; gsub(/e/, "3"); print }
END { for (i = 1; i < 15; i++) printf "%d %.3f\n", i, n[i] / 7 }
TEXT
cat >queries.sql <<'TEXT'
create table t as select value k, value * value % 97 v from generate_series(1, 5000);
create index by_v on t(v);
select v, count(*), sum(k), rank() over (order by sum(k)), json_group_array(k % 5) from t group by v;
TEXT
cat >macros.m4 <<'TEXT'
define(`factorial', `ifelse($1, 0, 1, `eval($1 * factorial(decr($1)))')')factorial(10)
patsubst(`some words here', `\w+', `<\&>')
TEXT
cat >sample.mk <<'TEXT'
parts := $(addsuffix .o,$(sort $(wildcard text*)))
all: $(parts); link $^
%.o: %; compile $< -o $@
TEXT
cat >sample.ninja <<'TEXT'
rule cc
  command = cc $in -o $out
build a.o: cc sample.c
build all: cc a.o
TEXT
cat >sample.cmake <<'TEXT'
file(STRINGS text lines REGEX "[Ll]icense")
list(SORT lines)
string(SHA256 sum "${lines}")
message(STATUS "${sum} ${lines}")
TEXT
cat >sample.y <<'TEXT'
%token NUMBER
%left '+' '-'
%left '*'
%%
sum: NUMBER | sum '+' sum { $$ = $1 + $3; } | sum '-' sum | sum '*' sum | '(' sum ')';
TEXT
printf '%%%%\n[0-9]+("."[0-9]*)? return 1;\n[a-z_][a-z0-9_]* return 2;\n' >sample.l
printf 'g/the/s//THE/g\n1,20m$\n,n\nQ\n' >edit.ed
printf 'scale=300; 4*a(1); e(2); 2^500\n' >sums.bc
printf '0123456789abcdef0123 0fedcba9876543 * p\n' >sums.mpi
printf '.TH PAGE 1\n.SH NAME\n.TS\nl r.\na\t1\n.TE\n.EQ\nx sup 2 over y\n.EN\n.PS\nbox; arrow\n.PE\n' |
  cat - text >page.man
printf 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\nmsgid "one"\nmsgstr "eins"\n' \
  >messages.po
echo "{\"b\": [$(seq -s, 300)], \"a\": {\"x\": 1.5e3, \"y\": null}}" >data.json
echo "<list>$(seq -f '<item n="%g">a &amp; b</item>' 99)</list>" >data.xml
head -c 32768 text >text.even
echo "digraph { $(sed 's/ / -> /;40q' pairs) 1 -> 9 -> 2 }" >graph.dot
# The quick sample does without ffmpeg.
if command -v ffmpeg >/dev/null; then
  ffmpeg -v error -f lavfi -i testsrc=d=0.4:s=176x144 -f lavfi -i sine=d=0.4 -pix_fmt yuv420p clip.mkv
fi
find . -exec touch -d 2020-01-01 {} +
