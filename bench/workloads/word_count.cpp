// Small enough for a compiler to translate under callgrind in a minute.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

int count_distinct(std::vector<std::string> words) {
  std::map<std::string, int> counts;
  std::sort(words.begin(), words.end());
  for (auto& word : words) counts[word]++;
  return counts.size();
}
